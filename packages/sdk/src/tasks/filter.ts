import { type Assignee, assignedAccount, assignedAi, isClosed, STATUSES, sameAssignee } from "@openmates/protocol";
import * as z from "zod/mini";
import { flag, labels, optional, type Parsed, several } from "../input/fields.ts";
import type { Caller } from "../model/caller.ts";
import { type Bucket, bucketsOf, type TaskSummary } from "../model/summary.ts";
import { labelKey, priority, status } from "../model/words.ts";
import { resolveAssignee } from "../people/roster.ts";
import type { Selection } from "../replica/task-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { resolveTask } from "./resolve.ts";

/** The filters that make sense where the status is already decided. */
export function readyFields() {
  return {
    labels: labels("Only tasks with all of these labels"),
    priority: optional(several(priority()), "Only these priorities"),
    assign: optional(z.string(), "Only tasks assigned to: user (me), a member, an AI, or unassigned"),
    parent: optional(z.string(), "Only the subtasks of this task"),
    autoClaim: flag("Only tasks that are offered to any free runner"),
  };
}

export function filterFields() {
  return {
    status: optional(several(status()), "Only these statuses"),
    ...readyFields(),
    all: flag("Include done and cancelled tasks"),
  };
}

export type Filter = Parsed<ReturnType<typeof filterFields>>;

export async function selectionFor(view: ProjectView, filter: Filter): Promise<Selection> {
  const statuses = filter.status ?? STATUSES.filter((name) => filter.all || !isClosed(name));
  const tests: ((task: TaskSummary) => boolean)[] = [];
  for (const label of filter.labels ?? []) {
    const wanted = labelKey(label);
    tests.push(({ card }) => !!card.labels?.some((own) => labelKey(own) === wanted));
  }
  if (filter.autoClaim !== undefined) tests.push(({ card }) => !!card.autoClaim === filter.autoClaim);
  const priorities = filter.priority;
  if (priorities) tests.push(({ card }) => priorities.includes(card.priority ?? 0));
  if (filter.assign !== undefined) {
    const assignee = await resolveAssignee(view, filter.assign);
    tests.push((task) => sameAssignee(task.assignee, assignee));
  }
  if (filter.parent !== undefined) {
    const { id } = await resolveTask(view, filter.parent);
    tests.push(({ derived }) => derived.parent === id);
  }
  return {
    buckets: statuses.flatMap(bucketsOf),
    where: tests.length ? (task) => tests.every((test) => test(task)) : undefined,
  };
}

/** The tasks that can start at `now`, best first. The `todo` bucket holds those that no other task holds up. */
export async function readySelection(view: ProjectView, filter: Filter, now: number): Promise<Selection> {
  const { where } = await selectionFor(view, filter);
  return { buckets: ["todo"], where: (task) => (task.card.startAt ?? now) <= now && (!where || where(task)) };
}

/** Whether work with this assignee is free, or already the caller's. */
export function isOpenTo(assignee: Assignee, account: string, caller: Caller | undefined, asAssignee = false): boolean {
  const ai = assignedAi(assignee);
  if (!caller && asAssignee) return ai !== undefined;
  if (ai) return ai === caller?.ai;
  return !assignee || (assignedAccount(assignee) === account && !caller?.certain && !asAssignee);
}

export async function countOn(view: ProjectView, buckets: Bucket[]): Promise<number> {
  let total = 0;
  for (const bucket of new Set(buckets)) total += await view.index.count(bucket);
  return total;
}
