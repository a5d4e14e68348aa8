import { ClipboardCopy, Ellipsis, Play, SearchX } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { can } from "../data/connection.ts";
import { canWrite, pathTo } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { navigate, params, withParams } from "../data/route.ts";
import { copy } from "../data/toasts.ts";
import { RunList } from "../runs/row.tsx";
import { isRunnable } from "../runs/runnable.ts";
import { sendToComputer } from "../runs/send.tsx";
import { RUN_POLL_MS } from "../runs/watched.ts";
import { Activity } from "../task/activity.tsx";
import { FollowButton, useMarkAsRead } from "../task/attention.tsx";
import { Criteria } from "../task/criteria.tsx";
import { History } from "../task/history.tsx";
import { Properties, type ShownTask } from "../task/properties.tsx";
import { States } from "../task/states.tsx";
import { Subtasks } from "../task/subtasks.tsx";
import { Description, Title } from "../task/text.tsx";
import { taskMenu } from "../tasks/commands.tsx";
import { pendingEdits, withPendingEdits } from "../tasks/pending-edits.ts";
import { openTask } from "../tasks/selection.ts";
import { useKeys } from "../ui/keys.ts";
import { Message } from "../ui/message.tsx";
import { Button, Empty, IconButton, Page, Scroller, Section, Tabs } from "../ui/parts.tsx";
import { Unsent } from "../ui/unsent.tsx";
import { nameOf } from "../ui/vocabulary.ts";

const RUNS_SHOWN = 5;

async function copyForAi(id: string): Promise<void> {
  const { brief } = (await act("tasks.brief", { id })) ?? {};
  if (brief) await copy(brief, "the task, ready to paste. Text that you give an AI leaves the encryption");
}

function Shown({ task }: { task: ShownTask }): JSX.Element {
  const { task_id: id } = task;
  const { runs = [] } = useQuery("runs.list", { task: id, limit: RUNS_SHOWN }, { every: RUN_POLL_MS }).data ?? {};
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
        <RunList title="Runs" runs={runs} />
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
  const { data, error, revision } = useQuery("tasks.show", { id, peek: true });
  const task = useMemo(() => data && withPendingEdits(data, revision), [data, pendingEdits.all.value]);
  useMarkAsRead(id);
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
      <FollowButton task={task} />
      {can("tasks.brief") && (
        <Button class="small ghost" icon={ClipboardCopy} onClick={() => copyForAi(task.task_id)}>
          Copy for another AI
        </Button>
      )}
      {canWrite.value && isRunnable(task) && (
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
      {task && <Shown task={task} />}
      {!task && error && (
        <Empty icon={SearchX} title="This task cannot be shown">
          <Message text={error.message} next={error.next} />
        </Empty>
      )}
    </Page>
  );
}
