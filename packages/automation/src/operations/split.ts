import { flag, operation, optional, taskId } from "@openmates/sdk";
import * as z from "zod/mini";
import type { SplitList, SplitResult } from "../results/split.ts";
import { planSchema } from "../split/plan.ts";
import { agentField } from "./fields.ts";

export const splitOperations = {
  "tasks.split": operation({
    description: "Break a task into small subtasks with dependencies, which runners work through in waves",
    access: "write",
    args: ["id"],
    input: () => ({
      id: taskId(),
      subtasks: optional(planSchema(), "The subtasks, in order. Without them a model proposes some"),
      agent: agentField("The agent that plans and does the work"),
      dryRun: flag("Only show the plan"),
      hold: flag("Create the subtasks, but offer them to no runner"),
    }),
    run: async (input, context): Promise<SplitResult> => (await import("../split/split.ts")).split(input, context),
  }),
  "splits.list": operation({
    description: "Show how far the split tasks have come",
    access: "read",
    input: () => ({ task: optional(z.string(), "Only this task"), all: flag("Finished ones too") }),
    run: async (input, { project }): Promise<SplitList> =>
      (await import("../split/present.ts")).listSplits(await project(), input),
  }),
};
