import { isClosed, STATUSES, type Status } from "@openmates/protocol";
import * as z from "zod/mini";
import { headToMark } from "../inbox/opening.ts";
import { choice, count, flag, optional, taskId } from "../input/fields.ts";
import { bucketsOf, dueInstant, orderKey, positionOf, type TaskSummary } from "../model/summary.ts";
import type { TaskListItem } from "../model/task.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { Selection } from "../replica/task-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { latestClosed, placeMisdated } from "../tasks/believed-time.ts";
import { presentDetails, type TaskDetails } from "../tasks/details.ts";
import { countOn, type Filter, filterFields, selectionFor } from "../tasks/filter.ts";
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
} satisfies Record<string, (task: TaskSummary) => number | string>;

type SortKey = keyof typeof SORT_VALUES;

async function sortBy(
  view: ProjectView,
  tasks: TaskSummary[],
  key: SortKey | "priority",
  now: number,
): Promise<TaskSummary[]> {
  const value = key === "priority" ? orderKey : SORT_VALUES[key];
  const pairs = tasks.map((task) => [value(task), task] as const);
  pairs.sort(([a, first], [b, second]) =>
    a < b ? -1 : a > b ? 1 : key === "created" ? first.number - second.number : 0,
  );
  const sorted = pairs.map(([, task]) => task);
  return key === "updated" ? placeMisdated(view, sorted, now) : sorted;
}

const searchField = () => optional(z.string(), "Only tasks that hold all of these words");

async function readSelected<T extends object>(
  project: Project,
  { search, ...filter }: Filter & { search?: string },
  work: (view: ProjectView, selection: Selection) => Promise<T>,
): Promise<T> {
  if (search === undefined) return project.read(async (view) => work(view, await selectionFor(view, filter)));
  const { readWithHits } = await import("../tasks/search.ts");
  return readWithHits(project, search, async (view, hits) => {
    const { buckets, where } = await selectionFor(view, filter);
    return work(view, { buckets, where: (task) => hits.has(task.number) && (!where || where(task)) });
  });
}

interface ListRequest extends Filter {
  search?: string;
  sort?: SortKey | "priority";
  reverse?: boolean;
  limit?: number;
  offset?: number;
  full?: boolean;
  total?: boolean;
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
    input: () => ({ id: taskId(), peek: flag("Leave it unread in your inbox, and say whether you follow it") }),
    async run({ id, peek }, { project: open, session, caller, refreshing }): Promise<TaskDetails> {
      const project = await open();
      const { task, unread } = await project.read(async (view) => {
        const found = await resolveTask(view, id);
        const task = await presentDetails(view, found, session.now());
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
      sort: optional(choice("sort key", ["priority", ...(Object.keys(SORT_VALUES) as SortKey[])]), "The order"),
      reverse: flag("Turn the order round"),
      search: searchField(),
      limit: count("At most this many"),
      offset: optional(z.int().check(z.gte(0)), "Leave out this many at the start"),
      full: flag("Include descriptions"),
      total: flag("Also count all that match"),
      deleted: flag("List the trash instead, the latest deleted first"),
    }),
    async run({ deleted, ...input }, { project, session, onTasks }): Promise<TaskList> {
      if (deleted) return listTrash(await project(), input, onTasks);
      const { sort = "priority", reverse, limit, offset, full, total, ...filter } = input;
      return readSelected(await project(), filter, async (view, selection) => {
        const closed = filter.status?.length === 1 && filter.status.find(isClosed);
        if (closed && limit && sort === "updated" && !reverse && !selection.where) {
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
    },
  }),
  "tasks.board": operation({
    description: "Show tasks in a column for each status",
    access: "read",
    input: () => ({
      ...filterFields(),
      search: searchField(),
      recent: flag("Put the latest first among done and cancelled tasks"),
      limit: count(`At most this many in each column (default ${BOARD_COLUMN_TASKS})`),
    }),
    async run({ limit = BOARD_COLUMN_TASKS, recent, ...filter }, { project, session }): Promise<Board> {
      return readSelected(await project(), filter, async (view, { where }) => {
        const columns: BoardColumn[] = [];
        for (const status of filter.status ?? STATUSES.filter((name) => filter.all || name !== "cancelled")) {
          const buckets = bucketsOf(status);
          const byTime = recent && isClosed(status);
          const found = await (byTime && !where
            ? latestClosed(view, status, { limit, now: session.now() })
            : view.index.select({ buckets, where, limit: where ? undefined : limit }));
          const total = where ? found.length : await countOn(view, buckets);
          const shown = (byTime ? await sortBy(view, found, "updated", session.now()) : found).slice(0, limit);
          const tasks = await presentList(view, shown, { now: session.now() });
          columns.push({ status, total, tasks, complete: total <= limit });
        }
        return { columns };
      });
    },
  }),
};
