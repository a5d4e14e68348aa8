import { nameOf, type ProjectView, type Status, type TaskSummary, versionWritten } from "@openmates/sdk";
import type { Ticket } from "../tracker/service.ts";
import type { BridgeSettings } from "./settings.ts";
import type { SyncedTask, SyncState } from "./state.ts";
import { columnFor, statusOf, UNDER_WAY } from "./statuses.ts";

/** The version at which the task got its status. */
export async function lastMove(view: ProjectView, task: TaskSummary): Promise<number> {
  if (task.version === 1) return 1;
  for await (const { lifecycle, change } of view.events(task.id, { reverse: true, limit: 8 }))
    if (lifecycle) return versionWritten(change);
  return 1;
}

/** What a ticket's move to another column does to its task, if anything. Notes in `next` that it has been seen. */
export async function pullStatus(
  view: ProjectView,
  { task, state }: SyncedTask,
  { column, updatedAt }: Ticket,
  { statuses, mayApprove }: BridgeSettings,
  next: SyncState,
): Promise<Status | "approve" | undefined> {
  if (column?.id === state.column && !state.gone) return undefined;
  next.column = column?.id;
  const wanted = statusOf(statuses, column);
  const move = await lastMove(view, task);
  const movedHere = move !== state.move;
  if (wanted === task.status || (movedHere && column?.id === columnFor(statuses, task.status))) {
    next.move = move;
    return undefined;
  }
  // Automations move a ticket when its branch or pull request appears. That must not take the task from its worker.
  if (task.claim && UNDER_WAY.includes(wanted)) return undefined;
  const isSubmitted = task.status === "awaiting_approval" && (task.claim || movedHere || !state.movedThere);
  if (wanted !== "done" || !(isSubmitted || task.card.merge)) return wanted;

  // A ticket that did not yet show this submission cannot have been moved to accept it.
  if (isSubmitted && mayApprove && !movedHere && column?.id === statuses.done?.id) return "approve";
  const reason = movedHere
    ? "New work was handed in after this card was last in review"
    : `Moving this card to ${column?.name} does not approve work`;
  const text = `${reason}, so nothing was merged. To accept it, approve ${nameOf(view, task)} in OpenMates.`;
  next.notice = { id: `unapproved ${move} ${updatedAt}`, text };
  return undefined;
}
