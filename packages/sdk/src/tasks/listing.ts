import type { TaskSummary } from "../model/summary.ts";
import type { TaskListItem } from "../model/task.ts";
import type { ProjectView } from "../replica/view.ts";
import { presentList } from "./present.ts";

export interface ListingOptions {
  offset?: number;
  limit?: number;
  full?: boolean;
  /** Mark the claims that have gone quiet by then. */
  now?: number;
  /** Takes each batch, which the result then leaves out. */
  onTasks?(tasks: TaskListItem[]): void;
}

/** About as many as an index page holds, so that the garbage collector frees each batch cheaply. */
const BATCH_TASKS = 200;

export function inBatches(tasks: TaskSummary[]): TaskSummary[][] {
  return Array.from({ length: Math.ceil(tasks.length / BATCH_TASKS) }, (_, index) =>
    tasks.slice(index * BATCH_TASKS, (index + 1) * BATCH_TASKS),
  );
}

/** Presents one page of a list, and reads no further than it must. `seen` counts the tasks that it came across. */
export async function presentPage(
  view: ProjectView,
  batches: AsyncIterable<TaskSummary[]> | TaskSummary[][],
  { offset = 0, limit = Number.POSITIVE_INFINITY, full, now, onTasks }: ListingOptions,
): Promise<{ tasks: TaskListItem[]; complete: boolean; seen: number }> {
  const tasks: TaskListItem[] = [];
  const end = offset + limit;
  let seen = 0;
  for await (const batch of batches) {
    const items = await presentList(view, batch.slice(Math.max(0, offset - seen), end - seen), { full, now });
    if (onTasks) onTasks(items);
    else for (const item of items) tasks.push(item);
    seen += batch.length;
    if (seen > end) break;
  }
  return { tasks, complete: seen <= end, seen };
}
