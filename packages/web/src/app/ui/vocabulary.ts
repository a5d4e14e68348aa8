import { AI_NAMES, deadlineOf, displayId, isClosed, type Status } from "@openmates/protocol/vocabulary";
import type { BLOCK_CODES, RelatedTask, TaskIds, TaskListItem } from "@openmates/sdk";
import { pathTo } from "../data/projects.ts";
import { counted, day, dayAndTime, now } from "./format.ts";
import { STATUS_NAMES, withStatusName } from "./status-names.ts";

export type Item = TaskListItem;

export { STATUS_NAMES, withStatusName };
export const STATUS_ORDER = Object.keys(STATUS_NAMES) as Status[];

/** Cancelled work is shown only when it is asked for. */
export const USUAL_STATUSES = STATUS_ORDER.filter((status) => status !== "cancelled");

export const PRIORITY_NAMES = ["No priority", "Low", "Medium", "High", "Urgent"];

export const BLOCK_NAMES: Record<(typeof BLOCK_CODES)[number], string> = {
  other: "Something else",
  needs_user_input: "Someone's answer",
  waiting_for_approval: "An approval",
  missing_credentials: "Missing credentials",
  ambiguous_requirement: "An unclear requirement",
  external_dependency: "An outside dependency",
  environment_unavailable: "An environment is down",
  verification_failed: "A failed check",
};

export const nameOf = (task: TaskIds): string => displayId(task) ?? "New";
export const namesOf = (tasks: Item[]): string =>
  tasks.length === 1 ? nameOf(tasks[0] as Item) : counted(tasks.length, "task");
export const idsOf = (tasks: Item[]): string[] => tasks.map(({ task_id }) => task_id);

export function taskPath(task: Pick<RelatedTask, "short_id" | "task_id">, projectId?: string): string {
  return pathTo(`task/${task.short_id ?? task.task_id}`, projectId);
}

export const isAiName = (name: string | null): boolean => Object.values<string | null>(AI_NAMES).includes(name);

/** The agent that has a task in progress. OpenMates makes no claim, so for it the assignment counts. */
export function workingAgent({ status, claimed_by, assignee_identity }: Item): string | null {
  if (status !== "in_progress") return null;
  if (assignee_identity === "openmates") return AI_NAMES.openmates;
  return isAiName(claimed_by) ? claimed_by : null;
}

export function dueOf({ due_at, due_date, status }: Item): { text: string; late: boolean } | undefined {
  const due = due_date ?? due_at;
  if (due === null) return undefined;
  const end = deadlineOf(due);
  const text = !due_date ? dayAndTime(end) : day(end) === day(now()) ? "Today" : day(end);
  return { text, late: end < now() && !isClosed(status) };
}
