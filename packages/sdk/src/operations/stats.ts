import * as z from "zod/mini";
import { flag, optional } from "../input/fields.ts";
import type { TaskStats } from "../tasks/stats.ts";
import { operation } from "./operation.ts";

const DEFAULT_DAYS = 14;

export const taskStats = operation({
  description: "Count tasks by status and label, and the work finished on each recent day",
  access: "read",
  args: [],
  input: () => ({
    days: optional(z.int().check(z.gte(0), z.lte(366)), `How many days to look back (default ${DEFAULT_DAYS})`),
    brief: flag("Leave out the labels, which takes reading every open task"),
  }),
  async run({ days = DEFAULT_DAYS, brief }, { project, session }): Promise<TaskStats> {
    const { countTasks } = await import("../tasks/stats.ts");
    return (await project()).read((view) => countTasks(view, days, session.now(), brief));
  },
});
