import { isInTrash, type TaskRow } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import { summarize } from "./summarize.ts";
import type { ProjectView } from "./view.ts";

/** For each task: the entry that put it in the trash, and then its blinded aliases, with spaces between. */
const LIST = "trash/";
/** When this device last counted the trash's time, in Unix seconds. Absent while the trash is empty. */
const COUNTED_AT = "trash-counted";
/** The trash's time is counted this often. */
export const COUNT_EVERY = 12 * 3600;

/** A task in the trash, and the entry that put it there. */
export type TrashEntry = [task: string, seq: number];

/** Brings the list of the trash into line with rows that have changed. */
export async function indexTrash(view: ProjectView, changed: [id: string, row: TaskRow][]): Promise<void> {
  const { derived } = view;
  const gone = changed.filter(([, row]) => (row.trashed || row.restored) && !isInTrash(row));
  const batch = gone.map(([id]): [string, string | null] => [LIST + id, null]);
  const rows = changed.filter(([, row]) => isInTrash(row));
  for (const [index, { id, card }] of (rows.length > 0 ? await summarize(view, rows) : []).entries()) {
    const aliases = card.aliases?.map((alias) => derived.blind(alias.toLowerCase())) ?? [];
    batch.push([LIST + id, [rows[index]?.[1].trashed, ...aliases].join(" ")]);
  }
  // The count for a newcomer starts at the next command.
  if (rows.length > 0) batch.push([COUNTED_AT, "0"]);
  if (batch.length > 0) await derived.setClear(batch);
}

/** What is in the trash. It opens nothing. */
export async function trashEntries({ derived }: ProjectView): Promise<TrashEntry[]> {
  const entries: TrashEntry[] = [];
  for await (const [task, text] of derived.scanClear(LIST)) entries.push([task, Number.parseInt(text, 10)]);
  return entries;
}

/** The ids of the tasks in the trash that have this lower-case alias. */
export async function aliasedInTrash({ derived }: ProjectView, alias: string): Promise<string[]> {
  const wanted = ` ${derived.blind(alias)}`;
  const ids: string[] = [];
  for await (const [task, text] of derived.scanClear(LIST)) if (text.includes(wanted)) ids.push(task);
  return ids;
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
