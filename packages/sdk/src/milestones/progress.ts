import type { Status } from "@openmates/protocol";
import { type TaskSummary, unpack } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { localDay } from "../util/day.ts";
import type { StoredMilestone } from "./record.ts";
import { isCurrent } from "./resolve.ts";

/** An amount of work. */
export interface WorkAmount {
  /** How many tasks. */
  tasks: number;
  /** The sum of their estimates. */
  estimate: number;
}

/** How far a milestone has got. Cancelled tasks are not counted. */
export interface MilestoneProgress {
  /** All its work: what is done, what is open and what was carried over. */
  scope: WorkAmount;
  /** What is done. */
  done: WorkAmount;
  /** What is neither done nor cancelled. */
  open: WorkAmount;
  /** What was still open when it was closed, and was moved out. */
  carried_over: WorkAmount;
  /** How many of its open tasks have no estimate. */
  unestimated: number;
}

/** A goal that tasks belong to. One with a start and a due date is a cycle. */
export interface Milestone {
  /** Its UUID. */
  milestone_id: string;
  /** What it is called. */
  name: string;
  /** What it is for, in Markdown. */
  description: string | null;
  /** Its first day, as `YYYY-MM-DD`. */
  start_date: string | null;
  /** Its last day, as `YYYY-MM-DD`. */
  due_date: string | null;
  /** `current` is an open cycle that today falls in. */
  state: "upcoming" | "open" | "current" | "overdue" | "closed";
  /** When it was closed, in Unix seconds. */
  closed_at: number | null;
  /** How far it has got. */
  progress: MilestoneProgress;
  /** True while a write to it waits in the outbox. */
  pending: boolean;
}

export const noWork = (): WorkAmount => ({ tasks: 0, estimate: 0 });

/** Adds a task, or with a `sign` of -1 takes it away. Rounding keeps 0.1 + 0.2 at 0.3. */
export function addWork(sum: WorkAmount, { tasks, estimate }: WorkAmount, sign = 1): void {
  sum.tasks += sign * tasks;
  sum.estimate = Math.round((sum.estimate + sign * estimate) * 1e6) / 1e6 || 0;
}

export const countsAs = (status: Status): "done" | "open" | undefined =>
  status === "cancelled" ? undefined : status === "done" ? "done" : "open";

/**
 * The tasks that are in a milestone or were carried out of it, or without `id` those of any milestone, a page at a
 * time. It reads the list's pages and keeps no index of its own, so writes cost no more. Other tasks are not parsed.
 */
export async function* tasksOf(view: ProjectView, id?: string): AsyncGenerator<TaskSummary[]> {
  for await (const page of view.index.list.scan("", id ? [id] : ["milestone", "carriedFrom"])) {
    const tasks = page.map(unpack);
    yield id ? tasks.filter(({ card }) => card.milestone === id || card.carriedFrom?.includes(id)) : tasks;
  }
}

export function stateOf({ value }: StoredMilestone, today: string): Milestone["state"] {
  if (value.closedAt !== undefined) return "closed";
  if (value.due && value.due < today) return "overdue";
  if (value.start && value.start > today) return "upcoming";
  return isCurrent(value, today) ? "current" : "open";
}

/** @param batches - Among these are all of the milestones' tasks. */
export async function presentMilestones(
  view: ProjectView,
  milestones: StoredMilestone[],
  now: number,
  batches: AsyncIterable<TaskSummary[]> | TaskSummary[][] = tasksOf(
    view,
    milestones.length === 1 ? milestones[0]?.id : undefined,
  ),
): Promise<Milestone[]> {
  const pending = await view.arePending(milestones.map(({ id }) => ({ id: `milestone:${id}` })));
  const presented = milestones.map((milestone, index): Milestone => {
    const { name, description, start, due, closedAt } = milestone.value;
    return {
      milestone_id: milestone.id,
      name,
      description: description ?? null,
      start_date: start ?? null,
      due_date: due ?? null,
      state: stateOf(milestone, localDay(now)),
      closed_at: closedAt ?? null,
      progress: { scope: noWork(), done: noWork(), open: noWork(), carried_over: noWork(), unestimated: 0 },
      pending: pending[index] ?? false,
    };
  });
  const byId = new Map(presented.map(({ milestone_id, progress }) => [milestone_id, progress]));
  function count(id: string, part: "done" | "open" | "carried_over", estimate: number | undefined): void {
    const progress = byId.get(id);
    if (!progress) return;
    for (const sum of [progress.scope, progress[part]]) addWork(sum, { tasks: 1, estimate: estimate ?? 0 });
    if (part === "open" && estimate === undefined) progress.unestimated++;
  }
  for await (const tasks of milestones.length > 0 ? batches : []) {
    for (const { status, card } of tasks) {
      const part = countsAs(status);
      if (card.milestone && part) count(card.milestone, part, card.estimate);
      for (const id of card.carriedFrom ?? []) if (id !== card.milestone) count(id, "carried_over", card.estimate);
    }
  }
  return presented;
}
