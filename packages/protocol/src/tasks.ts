// What the rules say of a task that readers need too. It stands apart so that they need not load the rules.
import type { Assignee, Change } from "./changes.ts";
import type { LogRow } from "./rows.ts";
import type { ActiveAi, Role, Status } from "./vocabulary.ts";

export function shortId(number: number): string {
  return `TASK-${number}`;
}

export function assignedAi(assignee: Assignee | undefined): ActiveAi | undefined {
  return assignee && "ai" in assignee ? assignee.ai : undefined;
}

export function assignedAccount(assignee: Assignee | undefined): string | undefined {
  return assignee && "account" in assignee ? assignee.account : undefined;
}

export function sameAssignee(a: Assignee, b: Assignee): boolean {
  return assignedAi(a) === assignedAi(b) && assignedAccount(a) === assignedAccount(b);
}

/** Whom a task is assigned to once a change by `account` has landed. A claim assigns it only if it was free. */
export function assigneeAfter(change: Change, account: string, before: Assignee): Assignee {
  if ("assignee" in change && change.assignee !== undefined) return change.assignee;
  if (before || change.type !== "task.update" || change.action !== "claim") return before;
  return change.actor ? { ai: change.actor } : { account };
}

/** A change is an AI's if it names one, or if its author has the role of one. */
export function isByAi(actor: ActiveAi | undefined, role: Role | null): boolean {
  return actor !== undefined || role === "agent";
}

/** Whether an AI may not make this move, because only a person may finish the task. */
export function needsApproval(from: Status | null, to: Status, { review }: LogRow): boolean {
  return to === "done" && from !== "done" && (review || from === "awaiting_approval");
}

/** The statuses in which a task keeps its claim. */
export const HELD: readonly Status[] = ["in_progress", "blocked", "awaiting_approval"];
