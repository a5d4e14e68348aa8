import { AI_NAMES, deadlineOf, displayId, isClosed, type Status } from "@openmates/protocol/vocabulary";
import type { BLOCK_CODES, RelatedTask, TaskIds, TaskListItem } from "@openmates/sdk";
import { pathTo } from "../data/projects.ts";
import { counted, day, dayAndTime, now } from "./format.ts";

export type Item = TaskListItem;

/** In the order of the board's columns. */
export const STATUS_NAMES: Record<Status, string> = {
  backlog: "Backlog",
  todo: "To do",
  in_progress: "In progress",
  blocked: "Blocked",
  awaiting_approval: "In review",
  failed: "Failed",
  done: "Done",
  cancelled: "Cancelled",
};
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

/** The SDK words a status as the command line does: "moved it to todo", "status: todo", "TASK-1 is done". */
export const withStatusName = (text: string): string =>
  text.replace(/(?<=^moved it to |\bstatus: |^\S+ is )\w+/, (status) => STATUS_NAMES[status as Status] ?? status);
