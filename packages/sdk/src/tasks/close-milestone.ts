import { either, fail, isClosed, LIMITS, retryWith } from "@openmates/protocol";
import { presentMilestone } from "../milestones/manage.ts";
import { type Milestone, tasksOf } from "../milestones/progress.ts";
import { MILESTONE } from "../milestones/record.ts";
import { resolveMilestone, resolveOpenMilestone } from "../milestones/resolve.ts";
import type { Intent } from "../model/intents.ts";
import type { TaskSummary } from "../model/summary.ts";
import { MOST_CARRIES } from "../model/task-fields.ts";
import type { Context } from "../project/context.ts";
import type { ProjectView } from "../replica/view.ts";
import { isNone } from "./inputs.ts";

/** A milestone that was closed, and what became of its open work. */
export interface ClosedMilestone extends Milestone {
  /** How many open tasks this call moved out of it. */
  carried: number;
  /** The name of the milestone that they went to, if they went to one. */
  carried_to: string | null;
}

interface Closing {
  milestone: string;
  carryTo?: string | null;
  keepTasks?: boolean;
}

/** Leaves room in a commit for the milestone and the start of an epoch. */
const BATCH = LIMITS.changesPerCommit - 2;
/** In UTF-16 units, each of which is at most three bytes of a request. */
const BATCH_CHARACTERS = 2_000_000;

/** As many of its open tasks as one commit holds, and whether there are more. */
async function someOpenTasks(view: ProjectView, id: string): Promise<{ tasks: TaskSummary[]; more: boolean }> {
  const tasks: TaskSummary[] = [];
  let characters = 0;
  for await (const page of tasksOf(view, id)) {
    for (const task of page) {
      if (task.card.milestone !== id || isClosed(task.status)) continue;
      if (tasks.length === BATCH || characters > BATCH_CHARACTERS) return { tasks, more: true };
      tasks.push(task);
      characters += JSON.stringify(task.card).length;
    }
  }
  return { tasks, more: false };
}

async function refuseOpenWork(view: ProjectView, id: string, now: number): Promise<never> {
  const { name, progress } = await presentMilestone(view, id, now);
  const { tasks } = progress.open;
  const advice = either(
    retryWith("To carry the work over", { carryTo: null }),
    retryWith("To leave it there", { keepTasks: true }),
  );
  return fail("INVALID_STATE", `"${name}" has ${tasks} open ${tasks === 1 ? "task" : "tasks"}.`, advice);
}

function carry({ id: task, card: { carriedFrom = [] } }: TaskSummary, from: string, to: string | null): Intent {
  const marks = [...carriedFrom.filter((id) => id !== from), from].slice(-MOST_CARRIES);
  return { type: "edit", task, set: { milestone: to, carriedFrom: marks } };
}

/** The milestone closes with the last of its tasks, so a call that was cut short is simply made again. */
export async function closeMilestone(input: Closing, context: Context): Promise<ClosedMilestone> {
  const { carryTo, keepTasks } = input;
  if (carryTo !== undefined && keepTasks) fail("USAGE", "Either carry the open tasks over or keep them, not both.");
  const [project, now] = [await context.project(), context.session.now()];
  let [id, target] = [input.milestone, carryTo === undefined || isNone(carryTo) ? null : carryTo];
  let [carried, more] = [0, false];
  for (;;) {
    const closed = await project.write({
      async plan(view) {
        const milestone = await resolveMilestone(view, id, now);
        id = milestone.id;
        if (target !== null) target = await resolveOpenMilestone(view, target, now, id);
        if (target === id) fail("USAGE", "Work cannot be carried over to the milestone that is being closed.");
        const open = keepTasks ? { tasks: [], more: false } : await someOpenTasks(view, id);
        if (open.tasks.length > 0 && carryTo === undefined) await refuseOpenWork(view, id, now);
        more = open.more;
        const closes = !more && milestone.value.closedAt === undefined;
        const closing = closes ? [MILESTONE.put(id, { ...milestone.value, closedAt: now })] : [];
        return [...open.tasks.map((task) => carry(task, id, target)), ...closing];
      },
      async result(view, changes) {
        const moved = changes.filter(({ type }) => type === "task.update").length;
        if (more) return { moved };
        const to = target !== null && carried + moved > 0 ? await resolveMilestone(view, target, now) : undefined;
        return { moved, milestone: { ...(await presentMilestone(view, id, now)), carried_to: to?.value.name ?? null } };
      },
    });
    carried += closed.moved;
    if (closed.milestone) return { ...closed.milestone, carried };
  }
}
