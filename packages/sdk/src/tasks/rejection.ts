import { isClosed } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import { memberName } from "../people/roster.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";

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
  const message = (found.comment && (await view.open(found.comment, "comment"))?.message) ?? null;
  return { message, author: await memberName(view, account), account_id: account, created_at: time };
}
