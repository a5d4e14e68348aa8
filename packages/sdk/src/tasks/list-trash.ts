import type { TaskSummary } from "../model/summary.ts";
import type { TaskListItem } from "../model/task.ts";
import { memberName } from "../people/roster.ts";
import type { Selection } from "../replica/task-index.ts";
import { trashEntries, trashedTasks } from "../replica/trash-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { presentList } from "./present.ts";

/**
 * The matches in the trash, the latest deleted first, and of those deleted together the oldest.
 * @param needed - It may stop after this many, though it counts all.
 */
export async function selectTrashed(
  view: ProjectView,
  { buckets, where }: Selection,
  needed = Number.POSITIVE_INFINITY,
): Promise<{ found: TaskSummary[]; total: number }> {
  const ids = [...(await view.knownTasks((await trashEntries(view)).map(([id]) => id)))]
    .filter(([, { status }]) => buckets.includes(status))
    .sort(([, a], [, b]) => (b.trashed as number) - (a.trashed as number) || a.number - b.number)
    .map(([id]) => id);
  if (!where) return { found: await trashedTasks(view, ids.slice(0, needed)), total: ids.length };
  const found = (await trashedTasks(view, ids)).filter(where);
  return { found, total: found.length };
}

/** Tasks in the trash as lists give them, with who put them there. */
export async function presentTrashed(view: ProjectView, tasks: TaskSummary[], full?: boolean): Promise<TaskListItem[]> {
  const items = await presentList(view, tasks, { full });
  const rows = await view.knownTasks(tasks.map(({ id }) => id));
  const deleters = new Map<number, string>();
  for (const item of items) {
    const seq = rows.get(item.task_id)?.trashed as number;
    if (!deleters.has(seq))
      deleters.set(seq, await memberName(view, (await view.ownerOfDevice(await view.signerOf(seq))) as string));
    Object.assign(item, { deleted_at: item.updated_at, deleted_by: deleters.get(seq) });
  }
  return items;
}
