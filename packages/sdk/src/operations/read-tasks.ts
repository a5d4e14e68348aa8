import { STATUSES, type Status } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { filterFields, selectionFor } from "../tasks/filter.ts";
import { presentList, type TaskListItem } from "../tasks/present.ts";
import { resolveTask } from "../tasks/resolve.ts";
import { dueInstant, positionOf, type Shelf, shelvesOf, type TaskSummary } from "../tasks/summary.ts";
import { presentInContext } from "../tasks/surroundings.ts";
import { choice, count, flag, optional, taskId } from "./fields.ts";
import { operation } from "./operation.ts";
import { planningOperations } from "./planning.ts";

export interface TaskList {
  tasks: TaskListItem[];
  /** False if the limit left some out. */
  complete: boolean;
  /** How many match in all, where that was asked for. */
  total?: number;
}

export interface BoardColumn extends TaskList {
  status: Status;
  total: number;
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

function sortBy(tasks: TaskSummary[], key: SortKey): TaskSummary[] {
  const value = SORT_VALUES[key];
  const pairs = tasks.map((task) => [value(task), task] as const);
  pairs.sort(([a, first], [b, second]) =>
    a < b ? -1 : a > b ? 1 : key === "created" ? first.number - second.number : 0,
  );
  return pairs.map(([, task]) => task);
}

async function countOn(view: Replica, shelves: Shelf[]): Promise<number> {
  let total = 0;
  for (const shelf of new Set(shelves)) total += await view.index.count(shelf);
  return total;
}

const BOARD_COLUMN_TASKS = 20;

export const readOperations = {
  ...planningOperations,
  "tasks.show": operation({
    description: "Show one task in full",
    access: "read",
    args: ["id"],
    envelope: "task",
    input: () => ({ id: taskId() }),
    run: async ({ id }, { project, session }) =>
      (await project()).read(async (view) => presentInContext(view, await resolveTask(view, id), session.now())),
  }),
  "tasks.list": operation({
    description: "List open tasks, by priority, due date and position",
    access: "read",
    args: [],
    input: () => ({
      ...filterFields(),
      sort: optional(choice("sort key", ["priority", ...(Object.keys(SORT_VALUES) as SortKey[])]), "The order"),
      limit: count("At most this many"),
      full: flag("Include descriptions"),
      total: flag("Also count all that match"),
    }),
    async run(
      { sort = "priority", limit = Number.POSITIVE_INFINITY, full, total, ...filter },
      { project, session },
    ): Promise<TaskList> {
      return (await project()).read(async (view) => {
        const selection = await selectionFor(view, filter);
        const whole = sort !== "priority" || (total && selection.where);
        const found = await view.index.select(whole ? selection : { ...selection, limit: limit + 1 });
        const tasks = await presentList(view, (sort === "priority" ? found : sortBy(found, sort)).slice(0, limit), {
          full,
          now: session.now(),
        });
        const list = { tasks, complete: found.length <= limit };
        if (!total) return list;
        return { ...list, total: whole || list.complete ? found.length : await countOn(view, selection.shelves) };
      });
    },
  }),
  "tasks.board": operation({
    description: "Show tasks in a column for each status",
    access: "read",
    args: [],
    input: () => ({
      ...filterFields(),
      limit: count(`At most this many in each column (default ${BOARD_COLUMN_TASKS})`),
    }),
    async run({ limit = BOARD_COLUMN_TASKS, ...filter }, { project, session }): Promise<{ columns: BoardColumn[] }> {
      return (await project()).read(async (view) => {
        const { where } = await selectionFor(view, filter);
        const columns: BoardColumn[] = [];
        for (const status of filter.status ?? STATUSES.filter((name) => filter.all || name !== "cancelled")) {
          const shelves = shelvesOf(status);
          const found = await view.index.select({ shelves, where, limit: where ? undefined : limit });
          const total = where ? found.length : await countOn(view, shelves);
          columns.push({
            status,
            total,
            tasks: await presentList(view, found.slice(0, limit), { now: session.now() }),
            complete: total <= limit,
          });
        }
        return { columns };
      });
    },
  }),
};
