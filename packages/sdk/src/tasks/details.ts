import { isClosed } from "@openmates/protocol";
import { isHeldUp, type TaskSummary } from "../model/summary.ts";
import type { RelatedTask, SubtaskProgress, Task } from "../model/task.ts";
import { memberName } from "../people/roster.ts";
import { currentComment } from "../replica/comments.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import type { ActivityEntry } from "./activity.ts";
import { presentEach, presentTask, quietSince } from "./present.ts";
import { byPosition, dependantsOf, descendants } from "./relations.ts";

/** Why submitted work was sent back. */
export interface Rejection {
  /** What must change. Null if the comment was deleted or cannot be read. */
  message: string | null;
  /** The name of the member who sent it back. */
  author: string;
  /** Their account. */
  account_id: string;
  /** When, in Unix seconds. */
  created_at: number;
}

/** Keeps `show` quick on a task with a very long discussion. */
const MOST_EVENTS = 1000;

/** The verdict that sent the work back and the comment that came with it, until the work is handed in again. */
export async function rejectionEvents(
  view: ProjectView,
  task: string,
): Promise<{ verdict: LogEvent; comment?: LogEvent } | null> {
  let seen = 0;
  for await (const event of view.log.events(task, { reverse: true, limit: 20 })) {
    const { change, at, lifecycle } = event;
    if (change.type === "task.update" && change.action === "reject") {
      return { verdict: event, comment: at[1] > 0 ? await view.log.event(task, [at[0], at[1] - 1]) : undefined };
    }
    if (++seen === MOST_EVENTS || (lifecycle && (lifecycle.to === "awaiting_approval" || isClosed(lifecycle.to))))
      break;
  }
  return null;
}

export async function standingRejection(view: ProjectView, task: TaskSummary): Promise<Rejection | null> {
  const found = task.version > 1 && (await rejectionEvents(view, task.id));
  if (!found) return null;
  const { account, time } = found.verdict;
  const message = (await currentComment(view, found.comment)).content?.message ?? null;
  return { message, author: await memberName(view, account), account_id: account, created_at: time };
}

/** A task in full, with the tasks that are related to it. A field that would be empty is left out. */
export interface TaskDetails extends Task {
  /** Why its work was sent back. It stands first, because the assignee must read it first. */
  rejection?: Rejection;
  /** While it awaits approval: the name of the member who was asked to review it. */
  reviewer?: string;
  /** Its direct subtasks, in order. */
  subtasks?: RelatedTask[];
  /** How far its subtasks have got, at every depth. */
  progress?: SubtaskProgress;
  /** The tasks that wait for it. */
  dependants?: RelatedTask[];
  /** A cycle that it is in, starting with itself. */
  cycle?: RelatedTask[];
  /** With `comments`: the newest of them, oldest first. */
  comments?: ActivityEntry[];
  /** With `comments`: true if there may be earlier ones. */
  more_comments?: boolean;
  /** With `peek`: whether you hear of its comments and changes. */
  following?: boolean;
  /** With `peek`: set if something in it may be unread. */
  unread?: boolean;
}

/** Showing one task must not walk a whole project. `dependencies list` and `waves` find longer cycles. */
const CYCLE_BUDGET = 50;

export async function presentDetails(view: ProjectView, summary: TaskSummary, now: number): Promise<TaskDetails> {
  const rejection = await standingRejection(view, summary);
  const task: TaskDetails = { ...(rejection && { rejection }), ...(await presentTask(view, summary)) };
  const quiet = await quietSince(view, summary, now);
  if (quiet) task.quiet_since = quiet;
  const { reviewer } = summary.card;
  if (reviewer && summary.status === "awaiting_approval") task.reviewer = await memberName(view, reviewer);
  const below = await descendants(view, [summary]);
  if (below.length > 0) {
    task.subtasks = presentEach(view, below.filter(({ derived }) => derived.parent === summary.id).sort(byPosition));
    task.progress = { closed: below.filter(({ status }) => isClosed(status)).length, total: below.length };
  }
  const dependants = await dependantsOf(view, summary.id);
  if (dependants.length > 0) task.dependants = presentEach(view, dependants);
  const cycle = isHeldUp(summary) && (await (await import("./graph.ts")).cycleThrough(view, summary, CYCLE_BUDGET));
  if (cycle) task.cycle = presentEach(view, cycle);
  return task;
}
