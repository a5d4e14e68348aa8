import { isClosed } from "@openmates/protocol";
import { isHeldUp, type TaskSummary } from "../model/summary.ts";
import type { RelatedTask, SubtaskProgress, Task } from "../model/task.ts";
import type { ProjectView } from "../replica/view.ts";
import { presentEach, presentTask } from "./present.ts";
import { quietSince } from "./quiet.ts";
import { type Rejection, standingRejection } from "./rejection.ts";
import { byPosition, descendants } from "./subtasks.ts";

/** A task in full, with the tasks that are related to it. A field that would be empty is left out. */
export interface TaskDetails extends Task {
  /** Why its work was sent back. It stands first, because the assignee must read it first. */
  rejection?: Rejection;
  /** Its direct subtasks, in order. */
  subtasks?: RelatedTask[];
  /** How far its subtasks have got, at every depth. */
  progress?: SubtaskProgress;
  /** The tasks that wait for it. */
  dependants?: RelatedTask[];
  /** A cycle that it is in, starting with itself. */
  cycle?: RelatedTask[];
}

/** Showing one task must not walk a whole project. `dependencies list` and `waves` find longer cycles. */
const CYCLE_BUDGET = 50;

export async function presentDetails(view: ProjectView, summary: TaskSummary, now: number): Promise<TaskDetails> {
  const rejection = await standingRejection(view, summary);
  const task: TaskDetails = { ...(rejection && { rejection }), ...(await presentTask(view, summary)) };
  const quiet = await quietSince(view, summary, now);
  if (quiet) task.quiet_since = quiet;
  const below = await descendants(view, [summary]);
  if (below.length > 0) {
    task.subtasks = presentEach(view, below.filter(({ derived }) => derived.parent === summary.id).sort(byPosition));
    task.progress = { closed: below.filter(({ status }) => isClosed(status)).length, total: below.length };
  }
  const dependants = await view.index.tasks((await view.index.node(summary.id)).dependants);
  if (dependants.length > 0)
    task.dependants = presentEach(
      view,
      dependants.sort((a, b) => a.number - b.number),
    );
  const cycle = isHeldUp(summary) && (await (await import("./graph.ts")).cycleThrough(view, summary, CYCLE_BUDGET));
  if (cycle) task.cycle = presentEach(view, cycle);
  return task;
}
