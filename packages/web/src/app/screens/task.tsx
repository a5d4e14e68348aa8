import { isClosed } from "@openmates/protocol/vocabulary";
import { ClipboardCopy, CloudUpload, Ellipsis, Eye, OctagonMinus, Play, SearchX } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { canWrite, pathTo } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { navigate, params, withParams } from "../data/route.ts";
import { RunRow } from "../runs/row.tsx";
import { sendToComputer } from "../runs/send.tsx";
import { Activity } from "../task/activity.tsx";
import { History } from "../task/history.tsx";
import { Properties, type ShownTask } from "../task/properties.tsx";
import { Criteria, Subtasks } from "../task/structure.tsx";
import { Description, Title } from "../task/text.tsx";
import { taskMenu } from "../tasks/commands.tsx";
import { moveTasks } from "../tasks/move.tsx";
import { openTask } from "../tasks/selection.ts";
import { nameOf } from "../tasks/vocabulary.ts";
import { ago } from "../ui/format.ts";
import { useKeys } from "../ui/keys.ts";
import { Button, Callout, Empty, IconButton, Page, Scroller, Section, Tabs } from "../ui/parts.tsx";
import { copy } from "../ui/toasts.tsx";
import { Unsent } from "../ui/unsent.tsx";

const RUNS_SHOWN = 5;

async function copyForAi(id: string): Promise<void> {
  const { brief } = (await act("tasks.brief", { id })) ?? {};
  if (brief) await copy(brief, "the task, ready to paste. Text that you give an AI leaves the encryption");
}

function States({ task }: { task: ShownTask }): JSX.Element {
  const { task_id: id, unreadable, cycle, quiet_since: quiet } = task;
  const offer = (label: string, run: () => unknown) =>
    canWrite.value && (
      <Button class="small" onClick={run}>
        {label}
      </Button>
    );
  return (
    <>
      {task.status === "awaiting_approval" && (
        <Callout
          tone="note"
          icon={Eye}
          actions={
            <a class="button small primary" href={pathTo(`review/${task.short_id ?? id}`)}>
              Review
            </a>
          }
        >
          {task.merge_status === "pending"
            ? "Approved, and waiting to be merged."
            : task.merge_status === "failed"
              ? "The merge failed."
              : "This work is waiting for approval."}
        </Callout>
      )}
      {task.status === "blocked" && (
        <Callout tone="warn" icon={OctagonMinus} actions={offer("Unblock", () => moveTasks([task], "todo"))}>
          <strong>Blocked.</strong> <span class="plain">{task.blocked_reason}</span>
        </Callout>
      )}
      {task.pending && (
        <Callout tone="warn" icon={CloudUpload}>
          Changes to this task are queued on this computer.
        </Callout>
      )}
      {quiet && (
        <Callout tone="warn" actions={offer("Release", () => act("tasks.release", { id }))}>
          {task.claimed_by} claimed this, and last touched it {ago(quiet)}.
        </Callout>
      )}
      {cycle && <Callout tone="warn">These wait for each other: {cycle.map(nameOf).join(" → ")}.</Callout>}
      {unreadable && (
        <Callout tone="warn">
          Version {unreadable.version}, by {unreadable.author}, cannot be read. This is the last one that can.
        </Callout>
      )}
    </>
  );
}

function Runs({ id }: { id: string }): JSX.Element | null {
  const { runs = [] } = useQuery("runs.list", { task: id, limit: RUNS_SHOWN }).data ?? {};
  if (runs.length === 0) return null;
  return (
    <Section title="Runs">
      <ul class="rows">
        {runs.map((run) => (
          <RunRow key={run.run_id} run={run} />
        ))}
      </ul>
    </Section>
  );
}

function Shown({ task }: { task: ShownTask }): JSX.Element {
  const { task_id: id } = task;
  const showsHistory = params.value.get("tab") === "history";
  const tabs = [
    { title: "Activity", href: withParams({ tab: "" }), current: !showsHistory },
    { title: "History", href: withParams({ tab: "history" }), current: showsHistory },
  ];
  return (
    <Scroller label="Task" class="task-page">
      <article class="column">
        <div class="stack">
          <States task={task} />
          <Title task={task} />
          <Description task={task} />
        </div>
        <Criteria task={task} />
        <Subtasks task={task} />
        <Runs id={id} />
        <Section
          title={showsHistory ? "History" : "Activity"}
          actions={<Tabs label="Activity or history" tabs={tabs} />}
        >
          {showsHistory ? <History task={task} /> : <Activity id={id} />}
        </Section>
      </article>
      <Properties task={task} />
    </Scroller>
  );
}

export default function TaskScreen({ id = "" }: { id?: string }): JSX.Element {
  const { data: task, error } = useQuery("tasks.show", { id });
  const lastId = useRef<string>(undefined);
  lastId.current = task?.task_id ?? lastId.current;
  const [arrivedAt] = useState(history.length);
  useLayoutEffect(() => {
    openTask.value = task;
    return () => {
      openTask.value = undefined;
    };
  }, [task]);
  useKeys({
    Escape: () => (history.state?.inApp && history.length === arrivedAt ? history.back() : navigate(pathTo("tasks"))),
  });
  const actions = task && (
    <>
      <Button class="small ghost" icon={ClipboardCopy} onClick={() => copyForAi(task.task_id)}>
        Copy for another AI
      </Button>
      {canWrite.value && !isClosed(task.status) && (
        <Button class="small" icon={Play} onClick={() => sendToComputer([task])}>
          Run
        </Button>
      )}
      {canWrite.value && <IconButton icon={Ellipsis} label="More" onClick={(at) => taskMenu([task], at)} />}
    </>
  );
  return (
    <Page title={task ? nameOf(task) : id} above={<a href={pathTo("tasks")}>Tasks</a>} actions={actions} fill>
      {lastId.current && !(task && canWrite.value) && <Unsent id={lastId.current} />}
      {task ? (
        <Shown task={task} />
      ) : (
        error && (
          <Empty icon={SearchX} title="This task cannot be shown">
            {error.message}
          </Empty>
        )
      )}
    </Page>
  );
}
