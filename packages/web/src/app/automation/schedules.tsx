import { stateName } from "@openmates/automation/states";
import type { Schedule } from "@openmates/automation/types";
import { displayId } from "@openmates/protocol/vocabulary";
import { CalendarClock, Plus, Webhook } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { can } from "../data/connection.ts";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { showDone } from "../data/toasts.ts";
import { confirmLoss, DialogBody, openDialog } from "../ui/dialog.tsx";
import { EntryContent } from "../ui/entry.tsx";
import { dayAndTime, dotted, inWords, unhidden } from "../ui/format.ts";
import { StatusIcon } from "../ui/marks.tsx";
import { NeedsComputer } from "../ui/needs-computer.tsx";
import { Button, Callout, Empty, More, Problem, Section } from "../ui/parts.tsx";
import { taskPath } from "../ui/vocabulary.ts";
import { askSchedule, timingOf, workerOf } from "./schedule-form.tsx";
import { Receivers, replaceSecret, waitingText } from "./webhook.tsx";

const FIRST_ROWS = 100;
/** Deliveries wait outside the log, and runners die there, so no change announces either. */
const WAITING_POLL_MS = 5000;

const summaryOf = (schedule: Schedule): string => dotted(timingOf(schedule), workerOf(schedule));

/** A webhook's mailbox on the relay answers only to computers. */
const mayChange = ({ webhook_url }: Schedule): boolean => canWrite.value && (!webhook_url || can("schedules.rotate"));

async function runNow({ schedule_id: id }: Schedule): Promise<void> {
  const made = await act("schedules.run", { id });
  if (made) showDone(`Created ${displayId(made.occurrence)}.`);
}

async function remove({ schedule_id: id, title }: Schedule): Promise<unknown> {
  const text = "Its history is erased too. The tasks that it has made stay.";
  return (await confirmLoss(`Delete ${title}?`, text)) && act("schedules.delete", { id });
}

function History({ id }: { id: string }): JSX.Element | null {
  const { occurrences = [] } = useQuery("schedules.history", { id, limit: 10 }, { every: WAITING_POLL_MS }).data ?? {};
  if (occurrences.length === 0) return null;
  return (
    <ul class="rows" aria-label="History">
      {occurrences.map((made) => (
        <li key={made.task_id} class="entry">
          {made.status && <StatusIcon status={made.status} named />}
          <span class="grow">{made.short_id ? <a href={taskPath(made)}>{displayId(made)}</a> : "Deleted"}</span>
          {made.run_state && (
            <span class="chip">{inWords(stateName({ state: made.run_state, interrupted: made.run_interrupted }))}</span>
          )}
          <span class="muted">{dayAndTime(made.scheduled_at)}</span>
        </li>
      ))}
    </ul>
  );
}

/** @param hash - The one that was listed, so that a schedule which is edited while this is open is not approved unread. */
function Details({ id, hash, close }: { id: string; hash: string; close(): void }): JSX.Element {
  const { data, error } = useQuery("schedules.show", { id }, { every: WAITING_POLL_MS });
  const schedule = data?.schedule;
  const { title = "", description = "", criteria = [], labels = [], next_times = [] } = schedule ?? {};
  const points = criteria.map((line) => `- ${line}`);
  const lines = [schedule?.needs_approval && title, description, ...points, labels.join(", ")];
  const text = lines.filter(Boolean).join("\n");
  const actions = schedule && mayChange(schedule) && (
    <>
      <Button class="ghost" onClick={async () => (await remove(schedule)) && close()}>
        Delete
      </Button>
      {schedule.webhook_url && <Button onClick={() => replaceSecret(schedule)}>New secret</Button>}
      <Button onClick={() => askSchedule(schedule)}>Edit</Button>
      <Button onClick={() => runNow(schedule)}>Run now</Button>
    </>
  );
  return (
    <DialogBody title={title} close={close} actions={actions}>
      <Problem error={error} />
      {schedule && <p class="muted">{summaryOf(schedule)}</p>}
      {next_times.length > 0 && <p>Next, in your time: {next_times.map(dayAndTime).join(" · ")}</p>}
      {schedule?.webhook_url && <pre class="code">{schedule.webhook_url}</pre>}
      {schedule?.webhook_url && <Receivers schedule={schedule} />}
      {schedule?.webhook_url && <NeedsComputer operation="schedules.rotate" to="change a webhook" />}
      {text && <pre>{unhidden(text)}</pre>}
      {schedule?.hold && <Callout tone="warn">It is paused. {schedule.hold}</Callout>}
      {schedule?.needs_approval && can("schedules.approve") && (
        <Callout tone="warn" action={{ label: "Approve", run: () => act("schedules.approve", { id, hash }) }}>
          This computer's runner passes it over until you approve it. Written by {schedule.authors.join("; ")}.
        </Callout>
      )}
      <History id={id} />
    </DialogBody>
  );
}

function Row({ schedule }: { schedule: Schedule }): JSX.Element {
  const { schedule_id: id, title, paused } = schedule;
  const [next] = schedule.next_times;
  const note = dotted(summaryOf(schedule), next && `next ${dayAndTime(next)}`);
  const [verb, toggle] = paused ? (["Resume", "schedules.resume"] as const) : (["Pause", "schedules.pause"] as const);
  const open = () =>
    void openDialog({ label: title }, (close) => <Details id={id} hash={schedule.hash} close={close} />);
  return (
    <li class="row schedule">
      <button type="button" class="entry" onClick={open}>
        <EntryContent icon={schedule.cron ? CalendarClock : Webhook} title={title} note={note} clip />
        {schedule.needs_approval && can("schedules.approve") && <span class="chip warn">Needs approval</span>}
        {!!schedule.waiting && <span class="chip warn">{waitingText(schedule)}</span>}
        {paused && <span class="chip">Paused</span>}
      </button>
      {mayChange(schedule) && !schedule.hold && (
        <Button class="small even" label={`${verb} ${title}`} onClick={() => act(toggle, { id })}>
          {verb}
        </Button>
      )}
    </li>
  );
}

export function Schedules(): JSX.Element {
  const [limit, setLimit] = useState(FIRST_ROWS);
  const { data, error } = useQuery("schedules.list", {}, { every: WAITING_POLL_MS });
  const schedules = data?.schedules ?? [];
  const add = canWrite.value && (
    <Button class="small primary" icon={Plus} onClick={() => askSchedule()}>
      New schedule
    </Button>
  );
  return (
    <Section title="Schedules" count={schedules.length} actions={add}>
      <Problem error={error} />
      {data && schedules.length === 0 ? (
        <Empty icon={CalendarClock} title="Nothing repeats yet">
          A schedule makes a task by the clock or on a webhook, for a person or for an agent to run.
        </Empty>
      ) : (
        <ul class="rows">
          {schedules.slice(0, limit).map((schedule) => (
            <Row key={schedule.schedule_id} schedule={schedule} />
          ))}
        </ul>
      )}
      <More when={schedules.length > limit} onClick={() => setLimit(limit * 3)} />
    </Section>
  );
}
