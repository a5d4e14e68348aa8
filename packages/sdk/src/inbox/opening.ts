import { deadlineOf, type Head, rowKey } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import { rosterOf } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { isReminderOwed, marksOf } from "./marks.ts";
import { relayedIn } from "./relayed.ts";

/** Beyond this many of one's own events, there may be anything. */
const LOOKED_AT = 3;
const DEPENDENCIES_LOOKED_AT = 20;

/** A quick look for `show`: the head as of which the task should be marked as read, unless nothing in it can be unread. */
export async function headToMark(view: ProjectView, task: TaskSummary, now: number): Promise<Head | undefined> {
  const { read, snoozed } = await marksOf(view, task.id);
  const seq = view.pending?.seq ?? (await view.head()).seq;
  const head = async (): Promise<Head> => ({ seq, hash: (await view.log.hashAt(seq)) as string });
  const deadline = task.card.due === undefined ? now : deadlineOf(task.card.due);
  if (deadline < now && deadline > (read?.time ?? 0)) return head();
  if (snoozed && snoozed.until <= now && isReminderOwed({ read, snoozed })) return head();
  // An edit of a comment is not among the events below.
  if (((await view.log.row(rowKey.discussion(task.id))) ?? 0) > (read?.seq ?? 0))
    for await (const { at, account, change } of view.log.edits(task.id))
      if (at[0] > (read?.seq ?? 0) && (account !== view.account || change.actor)) return head();
  for (const id of [task.id, ...(task.derived.dependsOn ?? []).slice(0, DEPENDENCIES_LOOKED_AT)]) {
    let own = 0;
    for await (const event of view.eventsAndComments(id, { reverse: true, limit: 1 })) {
      const { at, account, change } = event;
      if (at[0] > seq) continue;
      if (at[0] <= (read?.seq ?? 0)) break;
      const waits = task.status === "awaiting_approval" || task.status === "blocked";
      if (waits || account !== view.account || ("actor" in change && change.actor)) return head();
      if (await relayedIn(view, event)) return head();
      if (id !== task.id || Object.keys(await rosterOf(view)).length === 1) break;
      if (++own === LOOKED_AT) return head();
    }
  }
}
