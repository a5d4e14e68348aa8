import { isClosed, STATUSES, type Status } from "@openmates/protocol";
import * as z from "zod/mini";
import { headToMark } from "../inbox/opening.ts";
import { count, flag, optional, taskId } from "../input/fields.ts";
import { bucketsOf, dueInstant, orderKey, positionOf, type TaskSummary } from "../model/summary.ts";
import type { TaskListItem } from "../model/task.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { newestComments } from "../tasks/activity.ts";
import { latestClosed, placeMisdated } from "../tasks/believed-time.ts";
import { presentDetails, type TaskDetails } from "../tasks/details.ts";
import { countOn, type Filtered, prepareFilter, selectionFor } from "../tasks/filter.ts";
import {
  allProjectsField,
  type Filter,
  filterFields,
  orderFields,
  type SortKey,
  searchField,
} from "../tasks/filter-fields.ts";
import { inBatches, presentList, presentPage } from "../tasks/present.ts";
import { resolveTask } from "../tasks/resolve.ts";
import type { TaskStats } from "../tasks/stats.ts";
import { operation } from "./operation.ts";

/** A list of tasks. */
export interface TaskList {
  /** The tasks, in order. */
  tasks: TaskListItem[];
  /** False if the limit left some out. */
  complete: boolean;
  /** How many match in all, where that was asked for. */
  total?: number;
}

/** The first tasks of one status. */
export interface BoardColumn extends TaskList {
  /** Their status. */
  status: Status;
  /** How many match in all. */
  total: number;
}

/** Tasks by status. */
export interface Board {
  /** A column for each status. */
  columns: BoardColumn[];
}

const SORT_VALUES = {
  due: ({ card }) => (card.due === undefined ? Number.POSITIVE_INFINITY : dueInstant(card.due)),
  id: (task) => task.number,
  created: (task) => task.createdAt,
  updated: (task) => -task.updatedAt,
  title: ({ card }) => card.title.toLowerCase(),
  status: (task) => STATUSES.indexOf(task.status),
  position: positionOf,
} satisfies Record<Exclude<SortKey, "priority">, (task: TaskSummary) => number | string>;

async function sortBy(view: ProjectView, tasks: TaskSummary[], key: SortKey, now: number): Promise<TaskSummary[]> {
  const value = key === "priority" ? orderKey : SORT_VALUES[key];
  const pairs = tasks.map((task) => [value(task), task] as const);
  pairs.sort(([a, first], [b, second]) =>
    a < b ? -1 : a > b ? 1 : key === "created" ? first.number - second.number : 0,
  );
  const sorted = pairs.map(([, task]) => task);
  return key === "updated" ? placeMisdated(view, sorted, now) : sorted;
}

async function readSelected<T extends object>(
  project: Project,
  { search, ...filter }: Filter & { search?: string },
  work: (view: ProjectView, selection: Filtered) => Promise<T>,
): Promise<T> {
  await prepareFilter(project, filter);
  if (search === undefined) return project.read(async (view) => work(view, await selectionFor(view, filter)));
  const { readWithHits } = await import("../tasks/search.ts");
  return readWithHits(project, search, async (view, hits) => {
    const { where, ...selection } = await selectionFor(view, filter);
    return work(view, { ...selection, where: (task) => hits.has(task.number) && (!where || where(task)) });
  });
}

interface ListRequest extends Filter {
  search?: string;
  sort?: SortKey;
  reverse?: boolean;
  limit?: number;
  offset?: number;
  full?: boolean;
  total?: boolean;
  deleted?: boolean;
}

async function listTrash(project: Project, request: ListRequest, onTasks: Context["onTasks"]): Promise<TaskList> {
  const { sort, reverse, limit = Number.POSITIVE_INFINITY, offset = 0, full, total, ...filter } = request;
  const { presentTrashed, selectTrashed } = await import("../tasks/list-trash.ts");
  return readSelected(project, { ...filter, all: true }, async (view, selection) => {
    const end = offset + limit;
    const { found, total: all } = await selectTrashed(view, selection, sort || reverse ? undefined : end);
    const sorted = sort ? await sortBy(view, found, sort, project.session.now()) : found;
    const tasks = await presentTrashed(view, (reverse ? sorted.toReversed() : sorted).slice(offset, end), full);
    onTasks?.(tasks);
    return { tasks: onTasks ? [] : tasks, complete: all <= end, ...(total && { total: all }) };
  });
}

async function listTasks(
  { deleted, ...input }: ListRequest,
  { project, session, onTasks }: Context,
): Promise<TaskList> {
  if (deleted) return listTrash(await project(), input, onTasks);
  const { sort: asked, reverse: turned, limit, offset, full, total, ...filter } = input;
  return readSelected(await project(), filter, async (view, selection) => {
    const sort = asked ?? selection.sort ?? "priority";
    const reverse = turned ?? (!asked && selection.reverse);
    const closed = filter.status?.length === 1 && filter.status.find(isClosed);
    if (closed && limit && sort === "updated" && !reverse && !selection.where && selection.buckets.length > 0) {
      const found = await latestClosed(view, closed, { limit, offset, now: session.now() });
      const all = await view.index.count(closed);
      const { tasks } = await presentPage(view, [found], { full, onTasks });
      return { tasks, complete: all <= (offset ?? 0) + limit, ...(total && { total: all }) };
    }
    const whole = sort !== "priority" || reverse || (total && selection.where);
    const found = whole ? await view.index.select(selection) : [];
    const sorted = sort === "priority" ? found : await sortBy(view, found, sort, session.now());
    const batches = whole ? inBatches(reverse ? sorted.toReversed() : sorted) : view.index.batches(selection);
    const page = { offset, limit, full, now: session.now(), onTasks };
    const { seen, ...list } = await presentPage(view, batches, page);
    if (!total) return list;
    return { ...list, total: whole ? found.length : list.complete ? seen : await countOn(view, selection.buckets) };
  });
}

async function readBoard(
  { limit, recent, ...filter }: Filter & { search?: string; limit: number; recent?: boolean },
  { project, session }: Context,
): Promise<Board> {
  return readSelected(await project(), filter, async (view, selection) => {
    const { where } = selection;
    const columns: BoardColumn[] = [];
    for (const status of selection.statuses ?? STATUSES.filter((name) => selection.all || name !== "cancelled")) {
      const buckets = bucketsOf(status);
      const byTime = recent && isClosed(status);
      const found = await (byTime && !where
        ? latestClosed(view, status, { limit, now: session.now() })
        : view.index.select({ ...selection, buckets, limit: where ? undefined : limit }));
      const total = where ? found.length : await countOn(view, buckets);
      const shown = (byTime ? await sortBy(view, found, "updated", session.now()) : found).slice(0, limit);
      const tasks = await presentList(view, shown, { now: session.now() });
      columns.push({ status, total, tasks, complete: total <= limit });
    }
    return { columns };
  });
}

/** An operation whose only input is the task that it reads. */
export function readsTask<Output>(
  description: string,
  read: (view: ProjectView, task: TaskSummary) => Promise<Output>,
) {
  return operation({
    description,
    access: "read",
    args: ["id"],
    input: () => ({ id: taskId() }),
    run: async ({ id }, { project }): Promise<Output> =>
      (await project()).read(async (view) => read(view, await resolveTask(view, id))),
  });
}

const BOARD_COLUMN_TASKS = 20;

const DEFAULT_DAYS = 14;

export const readOperations = {
  "tasks.stats": operation({
    description: "Count tasks by status and label, and the work finished on each recent day",
    access: "read",
    input: () => ({
      days: optional(z.int().check(z.gte(0), z.lte(366)), `How many days to look back (default ${DEFAULT_DAYS})`),
      brief: flag("Leave out the labels, which takes reading every open task"),
    }),
    async run({ days = DEFAULT_DAYS, brief }, { project, session }): Promise<TaskStats> {
      const { countTasks } = await import("../tasks/stats.ts");
      return (await project()).read((view) => countTasks(view, days, session.now(), brief));
    },
  }),
  "tasks.show": operation({
    description: "Show one task in full",
    access: "read",
    args: ["id"],
    envelope: "task",
    input: () => ({
      id: taskId(),
      peek: flag("Leave it unread in your inbox, and say whether you follow it"),
      comments: optional(z.int().check(z.gte(0)), "Include this many of its newest comments"),
    }),
    async run({ id, peek, comments }, { project: open, session, caller, refreshing }): Promise<TaskDetails> {
      const project = await open();
      const { task, unread } = await project.read(async (view) => {
        const found = await resolveTask(view, id);
        const task = await presentDetails(view, found, session.now());
        if (comments) Object.assign(task, await newestComments(view, found.id, comments));
        const unread = !caller && !session.services.token && (await headToMark(view, found, session.now()));
        if (peek) task.following = await (await import("../inbox/following.ts")).isFollowing(view, found.id);
        if (peek && unread) task.unread = true;
        return { task, unread };
      });
      if (unread && !peek && !refreshing)
        await (await import("../inbox/mark.ts")).noteOpened(project, task.task_id, unread);
      return task;
    },
  }),
  "tasks.list": operation({
    description: "List open tasks, by priority, due date and position",
    access: "read",
    input: () => ({
      ...filterFields(),
      allProjects: allProjectsField(),
      ...orderFields(),
      search: searchField(),
      limit: count("At most this many"),
      offset: optional(z.int().check(z.gte(0)), "Leave out this many at the start"),
      full: flag("Include descriptions"),
      total: flag("Also count all that match"),
      deleted: flag("List the trash instead, the latest deleted first"),
    }),
    run: async ({ allProjects, ...input }, context): Promise<TaskList> =>
      allProjects ? (await import("./all-projects.ts")).listAll(input, context, listTasks) : listTasks(input, context),
  }),
  "tasks.board": operation({
    description: "Show tasks in a column for each status",
    access: "read",
    input: () => ({
      ...filterFields(),
      allProjects: allProjectsField(),
      search: searchField(),
      recent: flag("Put the latest first among done and cancelled tasks"),
      limit: count(`At most this many in each column (default ${BOARD_COLUMN_TASKS})`),
    }),
    async run({ allProjects, limit = BOARD_COLUMN_TASKS, ...filter }, context): Promise<Board> {
      const input = { ...filter, limit };
      return allProjects
        ? (await import("./all-projects.ts")).boardOfAll(input, context, readBoard)
        : readBoard(input, context);
    },
  }),
};
