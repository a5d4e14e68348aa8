import type { Status } from "@openmates/protocol";
import type { Card } from "../model/content.ts";
import { type ImportedFacts, taskFactsSchema } from "../model/imported.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { bisect } from "../util/bisect.ts";
import { localDay } from "../util/day.ts";
import { addWork, countsAs, noWork, type WorkAmount } from "./progress.ts";
import type { StoredMilestone } from "./record.ts";

/** How a milestone stood at the end of one day. */
export interface BurnUpDay {
  /** The day in this computer's time zone, as `YYYY-MM-DD`. */
  date: string;
  /** All the work that it had. */
  scope: WorkAmount;
  /** The part of that which was done. */
  done: WorkAmount;
}

/** What a task added to a milestone from some time on. */
interface Step {
  time: number;
  part: "done" | "open" | undefined;
  estimate: number;
}

/** A longer milestone gets a point every few days. */
const MOST_POINTS = 180;
const DAY_MS = 86_400_000;

/** A task's steps, oldest first. One that was carried over stays as it stood, since that work was not done in time. */
async function stepsOf(view: ProjectView, id: string, task: TaskSummary, facts?: ImportedFacts): Promise<Step[]> {
  const steps: Step[] = [];
  const add = (time: number, status: Status, { milestone, estimate = 0 }: Card): void => {
    steps.push({ time, part: milestone === id ? countsAs(status) : undefined, estimate });
  };
  if (task.version === 1) add(task.createdAt, task.status, task.card);
  else {
    let [status, card]: [Status, Card] = ["todo", { title: "" }];
    for await (const event of view.events(task.id, { limit: Math.min(task.version + 1, 200) })) {
      status = ("status" in event.change && event.change.status) || status;
      card = (await view.open(event, "card")) ?? card;
      add(event.time, status, card);
    }
  }
  if (task.card.milestone !== id) {
    // Its estimate counts as it now is, as it does in the milestone's progress.
    steps.length = steps.findLastIndex(({ part }) => part) + 1;
    steps.push({ time: steps.at(-1)?.time ?? task.createdAt, part: "open", estimate: task.card.estimate ?? 0 });
  }
  // An import arrives at one instant, so the source's own times stand in.
  const [first] = steps;
  if (first && facts?.created_at) {
    const closedAt = facts.closed_at ?? facts.updated_at;
    first.time = first.part === "done" ? (closedAt ?? first.time) : facts.created_at;
    if (first.part === "done") steps.unshift({ ...first, time: facts.created_at, part: "open" });
  }
  // The log's order is right where a clock was wrong.
  let latest = Number.POSITIVE_INFINITY;
  for (const step of steps.toReversed()) latest = step.time = Math.min(step.time, latest);
  return steps;
}

/** The days to plot, which end with `last`. */
function daysBetween(first: string, last: string): string[] {
  const [from, to] = [Date.parse(first), Date.parse(last)];
  const stride = Math.ceil(((to - from) / DAY_MS + 1) / MOST_POINTS) * DAY_MS;
  const days: string[] = [];
  for (let time = from; time < to; time += stride) days.push(new Date(time).toISOString().slice(0, 10));
  return [...days, last];
}

/** From its start, or its first task, to today or its closing. The last day agrees with its progress. */
export async function burnUp(
  view: ProjectView,
  { id, value }: StoredMilestone,
  batches: TaskSummary[][],
  now: number,
): Promise<BurnUpDay[]> {
  const histories: Step[][] = [];
  let earliest = now;
  for (const tasks of batches) {
    const bodies = await view.currentOfEach(tasks, "body");
    for (const [index, task] of tasks.entries()) {
      const imported = bodies[index]?.content?.imported;
      const steps = await stepsOf(view, id, task, imported ? taskFactsSchema().safeParse(imported).data : undefined);
      earliest = Math.min(earliest, steps.find(({ part }) => part)?.time ?? now);
      histories.push(steps);
    }
  }
  const last = localDay(Math.min(value.closedAt ?? now, now));
  if (histories.length === 0 || (value.start && value.start > last)) return [];
  const days = daysBetween(value.start ?? localDay(earliest), last);
  const ends = days.map((date) => Date.parse(`${date}T23:59:59`) / 1000);
  const points = days.map((date) => ({ date, scope: noWork(), done: noWork() }));
  function change(time: number, step: Step | undefined, sign: number): void {
    if (!step?.part) return;
    const point = points[bisect(days.length - 1, (index) => (ends[index] as number) < time)] as BurnUpDay;
    const work = { tasks: 1, estimate: step.estimate };
    addWork(point.scope, work, sign);
    if (step.part === "done") addWork(point.done, work, sign);
  }
  for (const steps of histories) {
    for (const [index, step] of steps.entries()) {
      change(step.time, steps[index - 1], -1);
      change(step.time, step, 1);
    }
  }
  // So far each point holds only what changed on its day.
  for (const [index, point] of points.entries())
    for (const line of ["scope", "done"] as const) addWork(point[line], points[index - 1]?.[line] ?? noWork());
  return points;
}
