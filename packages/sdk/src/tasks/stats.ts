import { assignedAi, isFuture, STATUSES, type Status } from "@openmates/protocol";
import { bucketsOf, OPEN_BUCKETS, type TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { believedTime } from "./believed-time.ts";
import { countOn } from "./filter.ts";

/** The work that was finished on one day. */
export interface FinishedDay {
  /** When the day starts in this computer's time zone. */
  starts_at: number;
  /** How many tasks people finished. */
  people: number;
  /** How many tasks AIs finished. */
  agents: number;
}

/** How often one label is used. */
export interface LabelCount {
  /** The label. */
  label: string;
  /** How many open tasks have it. */
  count: number;
}

/** Counts of a project's tasks. */
export interface TaskStats {
  /** How many tasks have each status. */
  statuses: Record<Status, number>;
  /** The labels of open tasks, the most used first. Empty with `brief`. */
  labels: LabelCount[];
  /** The recent days, oldest first. Tasks that were created as done, as an import does, are not counted. */
  finished: FinishedDay[];
}

/** When a task was last moved to done, and whether an AI held it or handed it in. */
async function finishOf(
  view: ProjectView,
  task: TaskSummary,
  now: number,
): Promise<{ time: number; byAi: boolean } | undefined> {
  let time: number | undefined;
  let byAi = !!assignedAi(task.assignee);
  for await (const event of view.log.events(task.id, { reverse: true, limit: 4 })) {
    if (event.change.type !== "task.update" || !event.lifecycle) continue;
    time ??= isFuture(event.time, now) ? await believedTime(view, event.at[0], now) : event.time;
    byAi ||= !!event.change.actor;
    if (byAi || event.lifecycle.from !== "awaiting_approval") break;
  }
  return time === undefined ? undefined : { time, byAi };
}

async function finishedByDay(view: ProjectView, count: number, now: number): Promise<FinishedDay[]> {
  const days = Array.from({ length: count }, (_, index) => {
    const day = new Date(now * 1000);
    day.setDate(day.getDate() + 1 + index - count);
    return { starts_at: day.setHours(0, 0, 0, 0) / 1000, people: 0, agents: 0 };
  });
  const since = days[0]?.starts_at;
  if (since === undefined) return days;
  for (const task of await view.index.editedSince("done", since)) {
    const finish = await finishOf(view, task, now);
    const day = finish && days.findLast(({ starts_at }) => starts_at <= finish.time);
    if (day) day[finish.byAi ? "agents" : "people"]++;
  }
  return days;
}

async function labelsInUse(view: ProjectView): Promise<LabelCount[]> {
  const counts = new Map<string, number>();
  for await (const batch of view.index.batches({ buckets: OPEN_BUCKETS }))
    for (const { card } of batch)
      for (const label of card.labels ?? []) counts.set(label, (counts.get(label) ?? 0) + 1);
  return [...counts].map(([label, count]) => ({ label, count })).sort((a, b) => b.count - a.count);
}

export async function countTasks(view: ProjectView, days: number, now: number, brief?: boolean): Promise<TaskStats> {
  const statuses = {} as TaskStats["statuses"];
  for (const status of STATUSES) statuses[status] = await countOn(view, bucketsOf(status));
  return { statuses, labels: brief ? [] : await labelsInUse(view), finished: await finishedByDay(view, days, now) };
}
