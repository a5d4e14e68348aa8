import * as z from "zod/mini";
import { filterFields, readyFields, selectionFor } from "../tasks/filter.ts";
import { inBatches, presentStretch } from "../tasks/listing.ts";
import { presentRelated, type RelatedTask, type TaskListItem } from "../tasks/present.ts";
import { readySelection } from "../tasks/ready.ts";
import type { TaskSummary } from "../tasks/summary.ts";
import { about, count, flag } from "./fields.ts";
import { operation } from "./operation.ts";
import type { TaskList } from "./read-tasks.ts";

export interface WavePlan {
  waves: { wave: number; tasks: TaskListItem[] }[];
  /** Tasks that are in a cycle or wait for one. */
  stuck: TaskListItem[];
  /** In each, every task waits for the next and the last for the first. */
  cycles: RelatedTask[][];
}

const listFields = () => ({ limit: count("At most this many"), full: flag("Include descriptions") });

export const findOperations = {
  "tasks.ready": operation({
    description: "List the tasks that can start now, best first",
    access: "read",
    args: [],
    input: () => ({ ...readyFields(), ...listFields() }),
    async run({ limit, full, ...filter }, { project, session, onTasks }): Promise<TaskList & { reasons?: string[] }> {
      return (await project()).read(async (view) => {
        const now = session.now();
        const batches = view.index.batches(await readySelection(view, filter, now));
        const { tasks, complete, seen } = await presentStretch(view, batches, { limit, full, onTasks });
        if (seen > 0) return { tasks, complete };
        const { whyNotReady } = await import("../tasks/why-not-ready.ts");
        return { tasks, complete: true, reasons: await whyNotReady(view, now) };
      });
    },
  }),
  "tasks.waves": operation({
    description: "Group open tasks into waves, each of which waits only for those before it",
    access: "read",
    args: [],
    input: readyFields,
    async run(filter, { project, onTasks }): Promise<WavePlan> {
      const { groupInWaves, openTasks } = await import("../tasks/waves.ts");
      return (await project()).read(async (view) => {
        const { where } = await selectionFor(view, filter);
        async function present(tasks: TaskSummary[], group: string): Promise<TaskListItem[]> {
          const batches = inBatches(where ? tasks.filter(where) : tasks);
          return (await presentStretch(view, batches, { onTasks: onTasks && ((batch) => onTasks(batch, group)) }))
            .tasks;
        }
        const { waves, stuck, cycles } = groupInWaves(await openTasks(view));
        const shown: WavePlan["waves"] = [];
        for (const [index, wave] of waves.entries())
          shown.push({ wave: index + 1, tasks: await present(wave, String(index + 1)) });
        return {
          waves: shown.filter(({ tasks }) => tasks.length > 0),
          stuck: await present(stuck, "stuck"),
          cycles: cycles.map((cycle) => cycle.map((task) => presentRelated(view, task))),
        };
      });
    },
  }),
  "tasks.search": operation({
    description: "Search titles, descriptions, labels and comments, ignoring case and accents",
    access: "read",
    args: ["text"],
    input: () => ({
      text: about(z.string(), 'Words or "quoted phrases", all of which a task must hold'),
      ...filterFields(),
      ...listFields(),
    }),
    run: async (input, { project }) => (await import("../tasks/search.ts")).search(await project(), input),
  }),
};
