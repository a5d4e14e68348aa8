import { CloudUpload, Eye, OctagonMinus } from "lucide-preact";
import type { JSX } from "preact";
import { thisDevice } from "../data/connection.ts";
import { canWrite, pathTo } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { isAssistants, useOpenRuns } from "../runs/progress.tsx";
import { watchRun } from "../runs/watched.ts";
import { changeStatus } from "../tasks/change-status.tsx";
import { ago } from "../ui/format.ts";
import { Button, Callout, Note } from "../ui/parts.tsx";
import { nameOf } from "../ui/vocabulary.ts";
import { AssistantState } from "./assistant.tsx";
import type { ShownTask } from "./properties.tsx";

const MERGES = {
  unmerged: "This work is waiting for approval.",
  pending: "Approved, and waiting to be merged.",
  failed: "The merge failed.",
};

/** If a run waits, the way on is to answer it, since unblocking would stop it. */
function Blocked({ task }: { task: ShownTask }): JSX.Element {
  const run = useOpenRuns()?.find(({ task_id }) => task_id === task.task_id);
  const actions = canWrite.value && (
    <>
      {run?.question && (
        <Button class="small primary" onClick={() => watchRun(run.run_id)}>
          Open the run
        </Button>
      )}
      <Button class="small" onClick={() => changeStatus([task], "todo")}>
        Unblock
      </Button>
    </>
  );
  return (
    <Callout tone="warn" icon={OctagonMinus} actions={actions}>
      <strong>Blocked.</strong> <span class="plain">{task.blocked_reason}</span>
    </Callout>
  );
}

/** What is unusual about a task, above its title. */
export function States({ task }: { task: ShownTask }): JSX.Element {
  const { task_id: id, unreadable, cycle, quiet_since: quiet } = task;
  const offer = (label: string, run: () => unknown) => canWrite.value && { label, run };
  const review = (
    <a class="button small primary" href={pathTo(`review/${task.short_id ?? id}`)}>
      Review
    </a>
  );
  return (
    <>
      {task.status === "awaiting_approval" && (
        <Callout tone={task.merge_status === "failed" ? "bad" : "note"} icon={Eye} actions={review}>
          {MERGES[task.merge_status ?? "unmerged"]}
        </Callout>
      )}
      {task.status === "in_progress" && task.merge_status === "failed" && (
        <Note tone="warn" text="Its work could not be merged, so it went back to its agent." />
      )}
      {isAssistants(task) && <AssistantState task={task} />}
      {task.status === "blocked" && !isAssistants(task) && <Blocked task={task} />}
      {task.pending && (
        <Note tone="warn" icon={CloudUpload} text={`Changes to this task are queued on ${thisDevice()}.`} />
      )}
      {quiet && (
        <Callout tone="warn" action={offer("Release", () => act("tasks.release", { id }))}>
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
