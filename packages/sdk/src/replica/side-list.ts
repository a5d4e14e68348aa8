import { assignedAi, isClosed } from "@openmates/protocol";
import { sortable } from "../store/store.ts";
import { orderKey, SHELF_LETTERS, shelfOf, type TaskSummary } from "../tasks/summary.ts";

/**
 * Finds what list order cannot, without reading a whole shelf: closed tasks by their last change, latest first, and
 * the unhindered `todo` tasks that are meant for an agent. Other tasks have no entry, so writing them costs nothing.
 */
export type SideEntry = [key: string, number: number, version: number];

const TIME_DIGITS = 12;
const LAST = 10 ** TIME_DIGITS - 1;

/** Sorts the greatest first. */
export const descending = (number: number): string => sortable(Math.max(0, LAST - number), TIME_DIGITS);

export function sideEntryOf(task: TaskSummary): SideEntry | undefined {
  const { card, number, version } = task;
  const shelf = shelfOf(task);
  if (isClosed(task.status)) {
    return [SHELF_LETTERS[shelf] + descending(task.updatedAt) + descending(number), number, version];
  }
  const forAgent = shelf === "todo" && (card.autoClaim || card.ran || assignedAi(task.assignee));
  return forAgent ? [SHELF_LETTERS[shelf] + orderKey(task), number, version] : undefined;
}
