import type { NextStep } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, count, flag } from "../input/fields.ts";
import { bucketOf, type TaskSummary } from "../model/summary.ts";
import type { RelatedTask, TaskListItem } from "../model/task.ts";
import type { Context } from "../project/context.ts";
import { prepareFilter, readySelection, selectionFor } from "../tasks/filter.ts";
import { allProjectsField, type Filter, filterFields, readyFields } from "../tasks/filter-fields.ts";
import { inBatches, presentEach, presentPage } from "../tasks/present.ts";
import type { SearchRequest, SearchResult } from "../tasks/search.ts";
import { operation } from "./operation.ts";
import type { TaskList } from "./read-tasks.ts";

/** Tasks that wait only for earlier waves. */
export interface Wave {
  /** Its place, from 1. The first wave waits for nothing. */
  wave: number;
  /** Its tasks, in list order. */
  tasks: TaskListItem[];
  /** How many it has in all, if a limit was given. */
  total?: number;
}

/** The open tasks, in the order in which they can be done. */
export interface WavePlan {
  /** The waves, first to last. */
  waves: Wave[];
  /** How many open tasks match in all, if a limit was given. */
  total?: number;
  /** Tasks that are in a cycle or wait for one. */
  stuck: TaskListItem[];
  /** Tasks that wait for each other. In each cycle, every task waits for the next and the last for the first. */
  cycles: RelatedTask[][];
}

/** The tasks that can start now. */
export interface ReadyList extends TaskList {
  /** If there are none, sentences on what holds the open work up. */
  reasons?: string[];
  /** Where to learn more about those reasons. */
  next?: NextStep;
}

const listFields = () => ({
  allProjects: allProjectsField(),
  limit: count("At most this many"),
  full: flag("Include descriptions"),
});

async function listReady(
  { limit, full, ...filter }: Filter & { limit?: number; full?: boolean },
  { project, session, onTasks }: Context,
): Promise<ReadyList> {
  await prepareFilter(await project(), filter);
  return (await project()).read(async (view) => {
    const now = session.now();
    const batches = view.index.batches(await readySelection(view, filter, now));
    const { tasks, complete, seen } = await presentPage(view, batches, { limit, full, onTasks });
    if (seen > 0) return { tasks, complete };
    const { whyNotReady } = await import("../tasks/waves.ts");
    return { tasks, complete: true, ...(await whyNotReady(view, now)) };
  });
}

async function searchTasks(request: SearchRequest, { project }: Context): Promise<SearchResult> {
  await prepareFilter(await project(), request);
  return (await import("../tasks/search.ts")).search(await project(), request);
}

/** Lists what is ready. `automation` makes `tasks.ready` of it, by adding what it knows of runners. */
export const readyListing = operation({
  description: "List the tasks that can start now, best first",
  access: "read",
  input: () => ({ ...readyFields(), ...listFields() }),
  run: async ({ allProjects, ...input }, context): Promise<ReadyList> =>
    allProjects ? (await import("./all-projects.ts")).listAll(input, context, listReady) : listReady(input, context),
});

export const findOperations = {
  "tasks.waves": operation({
    description: "Group open tasks into waves, each of which waits only for those before it",
    access: "read",
    input: () => ({ ...readyFields(), limit: count("At most this many waves, and this many tasks in each") }),
    async run({ limit, ...filter }, { project, onTasks }): Promise<WavePlan> {
      const { abridge, groupInWaves, openTasks } = await import("../tasks/waves.ts");
      await prepareFilter(await project(), filter);
      return (await project()).read(async (view) => {
        const { where, buckets } = await selectionFor(view, filter);
        const matching = (tasks: TaskSummary[]): TaskSummary[] =>
          tasks.filter((task) => buckets.includes(bucketOf(task)) && (!where || where(task)));
        async function present(tasks: TaskSummary[], group: string): Promise<TaskListItem[]> {
          const options = { onTasks: onTasks && ((batch: TaskListItem[]) => onTasks(batch, group)) };
          return (await presentPage(view, inBatches(tasks), options)).tasks;
        }
        const grouped = groupInWaves(await openTasks(view));
        const [stuck, cycles] = [matching(grouped.stuck), grouped.cycles];
        const all = grouped.waves
          .map((tasks, index) => ({ wave: index + 1, tasks: matching(tasks) }))
          .filter(({ tasks }) => tasks.length > 0);
        const waves: Wave[] = [];
        for (const wave of limit ? abridge(all, limit) : all) {
          waves.push({ ...wave, tasks: await present(wave.tasks, String(wave.wave)) });
        }
        return {
          waves: waves.filter(({ tasks }) => tasks.length > 0),
          ...(limit && { total: all.reduce((sum, { tasks }) => sum + tasks.length, stuck.length) }),
          stuck: await present(stuck.slice(0, limit), "stuck"),
          cycles: cycles.map((cycle) => presentEach(view, cycle)),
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
    run: async ({ allProjects, ...input }, context): Promise<SearchResult> =>
      allProjects
        ? (await import("./all-projects.ts")).searchAll(input, context, searchTasks)
        : searchTasks(input, context),
  }),
};
