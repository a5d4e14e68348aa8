import { nameOf, type ProjectView, type Status } from "@openmates/sdk";
import { type Link, type Linked, lastMove } from "./link.ts";
import type { Card } from "./service.ts";
import type { Settings } from "./settings.ts";
import { columnFor, IN_HAND, statusOf } from "./statuses.ts";

/** What a card's move to another column does to its task, if anything. Notes in `next` that it has been seen. */
export async function pullStatus(
  view: ProjectView,
  { task, link }: Linked,
  { column, updatedAt }: Card,
  { statuses, mayApprove }: Settings,
  next: Link,
): Promise<Status | "approve" | undefined> {
  if (column?.id === link.column && !link.gone) return undefined;
  next.column = column?.id;
  const wanted = statusOf(statuses, column);
  const move = await lastMove(view, task);
  const movedHere = move !== link.move;
  if (wanted === task.status || (movedHere && column?.id === columnFor(statuses, task.status))) {
    next.move = move;
    return undefined;
  }
  // Automations move a card when its branch or pull request appears. That must not take the task from its worker.
  if (task.claim && IN_HAND.includes(wanted)) return undefined;
  const isSubmitted = task.status === "awaiting_approval" && (task.claim || movedHere || !link.movedThere);
  if (wanted !== "done" || !isSubmitted) return wanted;

  // A card that did not yet show this submission cannot have been moved to accept it.
  if (mayApprove && !movedHere && column?.id === statuses.done?.id) return "approve";
  const reason = movedHere
    ? "New work was handed in after this card was last in review"
    : `Moving this card to ${column?.name} does not approve work`;
  const text = `${reason}, so nothing was merged. To accept it: openmates tasks approve ${nameOf(view, task)}`;
  next.notice = { id: `unapproved ${move} ${updatedAt}`, text };
  return undefined;
}
