import { isClosed } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { memberName } from "./people.ts";
import type { TaskSummary } from "./summary.ts";

export interface Rejection {
  /** Null if the comment was deleted or cannot be read. */
  message: string | null;
  author: string;
  account_id: string;
  created_at: number;
}

/** Keeps `show` quick on a task with a very long discussion. */
const MOST_EVENTS = 300;

/** Why the work was sent back, until it is handed in again. */
export async function standingRejection(view: Replica, task: TaskSummary): Promise<Rejection | null> {
  if (task.version < 2 || isClosed(task.status) || task.status === "awaiting_approval") return null;
  let seen = 0;
  for await (const { change, at, account, time, lifecycle } of view.log.events(task.id, { reverse: true, limit: 20 })) {
    if (change.type === "task.update" && change.action === "reject") {
      const comment = at[1] > 0 ? await view.log.event(task.id, [at[0], at[1] - 1]) : undefined;
      const message = (comment && (await view.open(comment, "comment"))?.message) ?? null;
      return { message, author: await memberName(view, account), account_id: account, created_at: time };
    }
    if (++seen === MOST_EVENTS || (lifecycle && (lifecycle.to === "awaiting_approval" || isClosed(lifecycle.to))))
      break;
  }
  return null;
}
