import { fail, retryWith, suggest } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import type { TaskSummary } from "../model/summary.ts";
import { labelKey } from "../model/words.ts";
import type { Context } from "../project/context.ts";
import type { ProjectView } from "../replica/view.ts";
import { localDay } from "../util/day.ts";
import { type BurnUpDay, burnUp } from "./burn-up.ts";
import { type Milestone, presentMilestones, stateOf, tasksOf } from "./progress.ts";
import { allMilestones, MILESTONE, type MilestoneValue } from "./record.ts";
import { matchMilestone, named, resolveMilestone } from "./resolve.ts";

/** A milestone with its history. */
export interface MilestoneDetails extends Milestone {
  /** Its scope and its finished work, day by day, oldest first. Empty if it has no tasks or has not started. */
  burn_up: BurnUpDay[];
}

/** A project's milestones. */
export interface MilestoneList {
  /** In the order in which they fall due. */
  milestones: Milestone[];
  /** How many closed ones it leaves out. */
  closed: number;
}

export async function listMilestones(view: ProjectView, all: boolean | undefined, now: number): Promise<MilestoneList> {
  const every = await allMilestones(view);
  const shown = every.filter((milestone) => all || stateOf(milestone, localDay(now)) !== "closed");
  return { milestones: await presentMilestones(view, shown, now), closed: every.length - shown.length };
}

export async function showMilestone(view: ProjectView, typed: string, now: number): Promise<MilestoneDetails> {
  const milestone = await resolveMilestone(view, typed, now);
  const batches: TaskSummary[][] = [];
  for await (const tasks of tasksOf(view, milestone.id)) if (tasks.length > 0) batches.push(tasks);
  const [presented] = await presentMilestones(view, [milestone], now, batches);
  return { ...(presented as Milestone), burn_up: await burnUp(view, milestone, batches, now) };
}

export async function presentMilestone(view: ProjectView, id: string, now: number): Promise<Milestone> {
  return (await presentMilestones(view, [await resolveMilestone(view, id, now)], now))[0] as Milestone;
}

async function checkName(view: ProjectView, name: string, own?: string): Promise<void> {
  if (labelKey(name) === "none") fail("USAGE", 'A milestone cannot be called "none", which means no milestone.');
  const other = named(await allMilestones(view), name).find(({ id }) => id !== own);
  if (!other) return;
  const advice = suggest("To see it", "milestones.show", { milestone: other.value.name });
  fail("ALREADY_EXISTS", `There is a milestone "${other.value.name}" already.`, advice);
}

function checkDates({ start, due }: MilestoneValue): void {
  if (start && due && due < start) fail("USAGE", `It would be due on ${due}, before it starts on ${start}.`);
}

/** Lands what `plan` makes of one milestone, and answers with it as it then stands. */
async function writeMilestone(
  { project, session }: Context,
  plan: (view: ProjectView) => Promise<{ id: string; intents: Intent[] }>,
): Promise<Milestone> {
  let id = "";
  return (await project()).write({
    async plan(view) {
      const planned = await plan(view);
      id = planned.id;
      return planned.intents;
    },
    result: (view) => presentMilestone(view, id, session.now()),
  });
}

export function createMilestone(value: MilestoneValue, context: Context): Promise<Milestone> {
  checkDates(value);
  return writeMilestone(context, async (view) => {
    await checkName(view, value.name);
    const { id } = await matchMilestone(view, [], value.name);
    return { id, intents: [MILESTONE.put(id, value)] };
  });
}

/** @param changes - A key whose value is undefined is cleared. */
export function editMilestone(typed: string, changes: Partial<MilestoneValue>, context: Context): Promise<Milestone> {
  return writeMilestone(context, async (view) => {
    const { id, value } = await resolveMilestone(view, typed, context.session.now());
    const next = { ...value, ...changes };
    if (next.name !== value.name) {
      await checkName(view, next.name, id);
      next.origin = undefined;
    }
    if ("start" in changes || "due" in changes) checkDates(next);
    return { id, intents: JSON.stringify(next) === JSON.stringify(value) ? [] : [MILESTONE.put(id, next)] };
  });
}

/** Its tasks stay, and are in no milestone from then on. */
export async function deleteMilestone(typed: string, confirm: boolean | undefined, context: Context): Promise<string> {
  let name = "";
  return (await context.project()).write({
    async plan(view) {
      const { id, value } = await resolveMilestone(view, typed, context.session.now());
      name = value.name;
      if (!confirm) {
        const message = `Deleting "${name}" takes its tasks out of it, and cannot be undone.`;
        fail("USAGE", message, retryWith("To go ahead", { confirm: true }));
      }
      return MILESTONE.erase(view, id);
    },
    result: async () => name,
  });
}
