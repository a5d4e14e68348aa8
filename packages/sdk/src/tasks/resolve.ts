import { DEFAULT_KEY, fail, rowKey, shortId, type TaskId, type TaskRow, UUID_PATTERN } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import type { TaskIds } from "../model/task.ts";
import type { ProjectView } from "../replica/view.ts";
import { withPrefix } from "../store/store.ts";

const SHORTEST_PREFIX = 4;

/** Null while the task waits in the outbox, because the relay gives out the numbers. */
export function shortIdOf(view: ProjectView, { number }: { number: number }): string | null {
  return view.pending && number > view.pending.tasks ? null : shortId(number);
}

/** A task's ids as results give them. */
export function idsOf(view: ProjectView, task: { number: number }): TaskIds {
  const short_id = shortIdOf(view, task);
  return short_id && view.taskKeys[0] !== DEFAULT_KEY
    ? { short_id, display_id: view.taskName(task.number) }
    : { short_id };
}

/** What to call a task wherever people read it: `WEB-12`, if the project has that key. It works as an id. */
export function nameOf(view: ProjectView, task: Pick<TaskSummary, "id" | "number">): string {
  return shortIdOf(view, task) ? view.taskName(task.number) : task.id.slice(0, 8);
}

/** `TASK-1 → TASK-2 → TASK-1`, with the middle of a long one left out. */
export function cycleText(names: string[]): string {
  const shown = names.length > 24 ? [...names.slice(0, 10), `(${names.length - 20} more)`, ...names.slice(-10)] : names;
  return [...shown, names[0]].join(" → ");
}

/** The number in `12`, `#12`, `TASK-12`, or an id with a key that the project has or had. Otherwise NaN. */
export function numberIn(view: ProjectView, text: string): number {
  const [, key, digits] = /^(?:([a-z][a-z\d]*)-|#)?(\d{1,15})$/i.exec(text) ?? [];
  return key === undefined || view.taskKeys.includes(key.toUpperCase()) ? Number(digits) : Number.NaN;
}

/** The ids that lower-case `text` may mean, whether or not their tasks are live. */
export async function candidates(view: ProjectView, text: string): Promise<string[]> {
  if (UUID_PATTERN.test(text)) return [text];
  const number = numberIn(view, text);
  const numbered = number && shortIdOf(view, { number }) && (await view.log.row(rowKey.number(number)));
  if (numbered && /^(task-|\d)/.test(text)) return [numbered];
  const aliased = await view.index.aliased(text);
  // An issue imported from GitHub has the better claim to `#12`. Neither a key nor an imported id has one to `WEB-12`.
  if (numbered && !text.startsWith("#")) return [...new Set([numbered, ...aliased])];
  if (aliased.length > 0) return aliased;
  if (numbered) return [numbered];
  // A mistyped number must not happen to match the start of some UUID.
  if (!/^[0-9a-f-]+$/.test(text) || text.length < (Number.isNaN(number) ? SHORTEST_PREFIX : 8)) return [];
  const rows = await view.log.rowRange<TaskRow>({ ...withPrefix(rowKey.task(text)), limit: 100 });
  return rows.map(([key]) => key.slice(rowKey.task("").length));
}

/** Refuses an id that matches several tasks. */
export function onlyMatch(view: ProjectView, typed: TaskId, tasks: TaskSummary[]): TaskSummary | undefined {
  if (tasks.length < 2) return tasks[0];
  // A short id never clashes, as one with a key may.
  const matches = tasks.map((match) => `${shortIdOf(view, match) ?? nameOf(view, match)} (${match.id})`).join(", ");
  return fail("AMBIGUOUS_ID", `"${typed}" matches several tasks: ${matches}. Name one of them.`);
}

/** Takes `TASK-12`, `WEB-12`, `12`, a UUID or the start of one, or an id from another tracker. */
export async function resolveTask(view: ProjectView, typed: TaskId): Promise<TaskSummary> {
  const ids = await candidates(view, typed.trim().toLowerCase());
  const task = onlyMatch(view, typed, await view.tasks(ids));
  return task ?? (await import("./missing.ts")).failAsMissing(view, typed, ids);
}

/** Such as `12-15`, `12..15` or `TASK-12-TASK-15`. */
export const ID_RANGE = /^((?:[a-z]\w*-)?\d{1,15})(?:-|\.\.)((?:[a-z]\w*-)?\d{1,15})$/i;

/**
 * Spells out the ranges in a list of ids. One id that stands alone gives one task, so it is never a range.
 * @param wanted - Which of a range's tasks count. By default, those that are not deleted.
 */
export async function withoutRanges(
  view: ProjectView,
  typed: TaskId | TaskId[],
  wanted?: (row: TaskRow) => boolean,
): Promise<TaskId[]> {
  if (!Array.isArray(typed)) return [typed];
  const ids: TaskId[] = [];
  for (const one of typed)
    ids.push(...(ID_RANGE.test(one) ? await (await import("./ranges.ts")).idsInRange(view, one, wanted) : [one]));
  return ids;
}

/** Each task once, in the order given. */
export async function resolveTasks(view: ProjectView, typed: TaskId | TaskId[]): Promise<TaskSummary[]> {
  const tasks = new Map<string, TaskSummary>();
  for (const one of await withoutRanges(view, typed)) {
    const task = await resolveTask(view, one);
    tasks.set(task.id, task);
  }
  return [...tasks.values()];
}
