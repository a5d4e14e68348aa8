import { isInTrash, type TaskRow } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import { summarize } from "./summarize.ts";
import type { ProjectView } from "./view.ts";

const LIST = "trash/";
/** When this device last counted the trash's time, in Unix seconds. Absent while the trash is empty. */
const COUNTED_AT = "trash-counted";
/** The trash's time is counted this often. */
export const COUNT_EVERY = 12 * 3600;

/** A task in the trash, and the entry that put it there. */
export type TrashEntry = [task: string, seq: number];

/** Brings the list of the trash into line with rows that have changed. */
export async function indexTrash({ derived }: ProjectView, rows: [id: string, row: TaskRow][]): Promise<void> {
  const batch = rows
    .filter(([, row]) => row.trashed || row.restored)
    .map(([id, row]): [string, string | null] => [LIST + id, isInTrash(row) ? String(row.trashed) : null]);
  // The count for a newcomer starts at the next command.
  if (batch.some(([, seq]) => seq)) batch.push([COUNTED_AT, "0"]);
  if (batch.length > 0) await derived.setClear(batch);
}

/** What is in the trash. It opens nothing. */
export async function trashEntries({ derived }: ProjectView): Promise<TrashEntry[]> {
  const entries: TrashEntry[] = [];
  for await (const [task, seq] of derived.scanClear(LIST)) entries.push([task, Number(seq)]);
  return entries;
}

/** Those of `ids` that are in the trash, with the links that their cards name. */
export async function trashedTasks(view: ProjectView, ids: string[]): Promise<TaskSummary[]> {
  const trashed = [...(await view.knownTasks(ids))].filter(([, row]) => isInTrash(row));
  const tasks = await summarize(view, trashed);
  for (const { card, derived } of tasks) Object.assign(derived, { parent: card.parent, dependsOn: card.dependsOn });
  return tasks;
}

/** Whether to count the trash's time now. With an empty trash that costs one look-up. */
export async function countIsDue({ derived }: ProjectView, now: number): Promise<boolean> {
  const last = await derived.getClear(COUNTED_AT);
  return last !== undefined && Math.abs(now - Number(last)) >= COUNT_EVERY;
}

/** @param time - 0 to have the next command count again, and null if the trash is empty. */
export function noteCount({ derived }: ProjectView, time: number | null): Promise<void> {
  return derived.setClear([[COUNTED_AT, time === null ? null : String(time)]]);
}
