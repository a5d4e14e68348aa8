import { fail } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, date, flag, longText, optional, type Parsed, shortText } from "../input/fields.ts";
import type { MilestoneDetails, MilestoneList } from "../milestones/manage.ts";
import type { Milestone } from "../milestones/progress.ts";
import { MILESTONE_CHARACTERS, type MilestoneValue } from "../milestones/record.ts";
import type { ClosedMilestone } from "../tasks/close-milestone.ts";
import { isNone } from "../tasks/inputs.ts";
import { localDay } from "../util/day.ts";
import { operation } from "./operation.ts";

/** A milestone that was deleted. */
export interface DeletedMilestone {
  /** Its name. */
  deleted: string;
}

const manage = () => import("../milestones/manage.ts");
const milestone = () => about(z.string(), "A milestone: its name, current, next, or its UUID");
const name = () => shortText("milestone's name", MILESTONE_CHARACTERS);

function settings() {
  return {
    start: optional(z.nullable(date()), "Its first day, or none. With a due date, that makes it a cycle"),
    due: optional(z.nullable(date()), "Its last day: 2027-03-14, friday, or none"),
    description: optional(longText("description", { blank: true }), "What it is for, in Markdown"),
  };
}

/** What an input sets. A key that it clears is there, and undefined. */
async function changesOf(
  input: Parsed<ReturnType<typeof settings>> & { name?: string },
  now: number,
): Promise<Partial<MilestoneValue>> {
  const changes: Partial<MilestoneValue> = {};
  if (input.name !== undefined) changes.name = input.name.trim();
  if (input.description !== undefined) changes.description = input.description || undefined;
  for (const key of ["start", "due"] as const) {
    const typed = input[key];
    if (typed === undefined) continue;
    const when = isNone(typed) ? undefined : await (await import("../tasks/when.ts")).parseWhen(typed ?? "", now);
    changes[key] = typeof when === "number" ? localDay(when) : when;
  }
  return changes;
}

export const milestoneOperations = {
  "milestones.create": operation({
    description: "Create a milestone or a cycle",
    args: ["name"],
    input: () => ({ name: about(name(), "What to call it"), ...settings() }),
    async run(input, context): Promise<Milestone> {
      await context.session.requireSettledProject(input.project);
      const value = (await changesOf(input, context.session.now())) as MilestoneValue;
      return (await manage()).createMilestone(value, context);
    },
  }),
  "milestones.list": operation({
    description: "List open milestones and cycles, with their progress",
    access: "read",
    input: () => ({ all: flag("Include closed ones") }),
    async run({ all }, { project, session }): Promise<MilestoneList> {
      const { listMilestones } = await manage();
      return (await project()).read((view) => listMilestones(view, all, session.now()));
    },
  }),
  "milestones.show": operation({
    description: "Show a milestone, with its progress day by day",
    access: "read",
    args: ["milestone"],
    input: () => ({ milestone: milestone() }),
    async run(input, { project, session }): Promise<MilestoneDetails> {
      const { showMilestone } = await manage();
      return (await project()).read((view) => showMilestone(view, input.milestone, session.now()));
    },
  }),
  "milestones.edit": operation({
    description: "Rename a milestone, or change its dates or description",
    args: ["milestone"],
    input: () => ({ milestone: milestone(), name: optional(name(), "Its new name"), ...settings() }),
    async run(input, context): Promise<Milestone> {
      const changes = await changesOf(input, context.session.now());
      if (Object.keys(changes).length === 0) fail("USAGE", "Nothing to change. Give a name, a date or a description.");
      return (await manage()).editMilestone(input.milestone, changes, context);
    },
  }),
  "milestones.close": operation({
    description: "Close a milestone, and carry its open work over or leave it",
    args: ["milestone"],
    input: () => ({
      milestone: milestone(),
      carryTo: optional(z.nullable(z.string()), "Move its open tasks to this milestone, to next, or to none"),
      keepTasks: flag("Leave its open tasks in it"),
    }),
    run: async (input, context): Promise<ClosedMilestone> =>
      (await import("../tasks/close-milestone.ts")).closeMilestone(input, context),
  }),
  "milestones.reopen": operation({
    description: "Open a closed milestone again",
    args: ["milestone"],
    input: () => ({ milestone: milestone() }),
    run: async (input, context): Promise<Milestone> =>
      (await manage()).editMilestone(input.milestone, { closedAt: undefined }, context),
  }),
  "milestones.delete": operation({
    description: "Erase a milestone. Its tasks stay",
    args: ["milestone"],
    input: () => ({ milestone: milestone(), confirm: flag("Go ahead, though this cannot be undone") }),
    run: async (input, context): Promise<DeletedMilestone> => ({
      deleted: await (await manage()).deleteMilestone(input.milestone, input.confirm, context),
    }),
  }),
};
