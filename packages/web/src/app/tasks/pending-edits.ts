import { Saving } from "../data/saving.ts";
import type { Item } from "../ui/vocabulary.ts";

/** What an edit is expected to make of a task. */
export type Outcome = (task: Item) => Partial<Item>;

export const pendingEdits = new Saving<{ id: string; outcome: Outcome }>();

/** A task, with the edits that the answer of this revision does not include yet. */
export function withPendingEdits<Task extends Item>(task: Task, revision: number | undefined): Task {
  let shown = task;
  for (const { id, outcome } of pendingEdits.after(revision))
    if (id === task.task_id) shown = { ...shown, ...outcome(shown) };
  return shown;
}
