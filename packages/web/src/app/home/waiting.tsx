import { displayId } from "@openmates/protocol/vocabulary";
import type { InboxItem } from "@openmates/sdk";
import { AlarmClock, Check, CheckCheck, KeyRound } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { act, useQuery } from "../data/query.ts";
import { askToTrust } from "../project/browser-trust.tsx";
import { reviewRemoval } from "../project/removed-device.tsx";
import { watchRun } from "../runs/watched.ts";
import { Kind, Named } from "../ui/entry.tsx";
import { Button, Empty, IconButton, More, Note, Problem, Section, Time } from "../ui/parts.tsx";
import { pick } from "../ui/picker.tsx";
import { kindOf, pathOf } from "./inbox-kinds.ts";
import { summaryOf } from "./inbox-words.ts";
import { NotificationSwitch } from "./notifications.tsx";

const FIRST_ITEMS = 8;
const SNOOZES = ["in 1 hour", "tomorrow 9am", "next monday 9am"];

type Waits = InboxItem & { run_id?: string; device_ids?: string[]; browser_id?: string };

async function snooze(item: InboxItem, id: string, anchor: Element): Promise<void> {
  const useOptions = (typed: string) =>
    [...(typed ? [typed] : []), ...(item.snoozed_until ? ["now"] : []), ...SNOOZES].map((value) => ({
      value,
      label: value,
    }));
  const until = await pick({ label: "Snooze until", anchor, useOptions });
  if (until) await act("inbox.snooze", { id, until, project: item.project_id });
}

function Item({ item, showProject }: { item: Waits; showProject: boolean }): JSX.Element {
  const { task_id: id, project_id: project, run_id, device_ids, browser_id, title } = item;
  const ask = device_ids ? () => reviewRemoval(device_ids) : browser_id && (() => askToTrust(browser_id, title));
  const [icon, tone] = kindOf(item);
  const content = (
    <>
      <Kind icon={icon} tone={tone} />
      <span class="grow">
        <Named id={displayId(item)} title={title} />
        <span class="muted clip">{summaryOf(item)}</span>
      </span>
      {item.unread && <span class="unseen">Unread</span>}
      {showProject && <span class="chip">{item.project}</span>}
      <Time at={item.since} />
    </>
  );
  return (
    <li class={`inbox-item ${item.unread ? "unread" : ""}`}>
      {ask ? (
        <button type="button" class="entry" onClick={ask}>
          {content}
        </button>
      ) : (
        <a class="entry" href={pathOf(item)} onClick={() => run_id && watchRun(run_id, project)}>
          {content}
        </a>
      )}
      {id && <IconButton icon={AlarmClock} label={`Snooze ${title}`} onClick={(at) => snooze(item, id, at)} />}
      {id && (
        <IconButton
          icon={Check}
          label={`Mark ${title} as read`}
          disabled={!item.unread}
          onClick={() => act("inbox.read", { id, project })}
        />
      )}
    </li>
  );
}

/** @param props.only - A project, in place of all. */
export function Waiting({ only }: { only?: string }): JSX.Element {
  const [most, setMost] = useState(FIRST_ITEMS);
  const [all, setAll] = useState(false);
  const { data, error } = useQuery("inbox", { project: only, limit: most, all }, { keep: true });
  const { items = [], total = 0, unread = 0 } = data ?? {};
  const actions = (
    <>
      {unread > 0 && (
        <Button class="small ghost" onClick={() => act("inbox.read", { all: true, project: only })}>
          Mark all as read
        </Button>
      )}
      <Button class="small ghost" onClick={() => setAll(!all)}>
        {all ? "Only mine" : "Snoozed and others'"}
      </Button>
      <NotificationSwitch />
    </>
  );
  return (
    <Section title="Waiting for you" count={total} actions={actions}>
      <Problem error={error} />
      {data?.errors.map(({ project, message }) => (
        <Problem key={project} error={{ message: `${project}: ${message}` }} />
      ))}
      {items.length > 0 && (
        <ul class="rows">
          {items.map((item) => (
            <Item key={item.item_id} item={item} showProject={!only} />
          ))}
        </ul>
      )}
      <More when={total > most} class="small" onClick={() => setMost(most * 5)} />
      {data && items.length === 0 && (
        <Empty icon={CheckCheck} title="Nothing is waiting for you">
          Reviews, questions, mentions, news of tasks that you follow and overdue work appear here.
        </Empty>
      )}
      <Note tone="note" icon={KeyRound} text={data?.recovery?.message} next={data?.recovery?.next} />
    </Section>
  );
}
