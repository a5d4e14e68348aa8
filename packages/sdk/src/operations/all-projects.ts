import { isClosed, STATUSES } from "@openmates/protocol";
import { dueInstant } from "../model/summary.ts";
import type { TaskListItem } from "../model/task.ts";
import type { Context } from "../project/context.ts";
import { inEachProject } from "../tasks/all-projects.ts";
import type { Filter, SortKey } from "../tasks/filter-fields.ts";
import type { SearchMatch, SearchResult } from "../tasks/search.ts";
import { FIELD_RANK } from "../tasks/search.ts";
import type { Board, TaskList } from "./read-tasks.ts";

interface Page {
  sort?: SortKey;
  reverse?: boolean;
  limit?: number;
  offset?: number;
}

type Read<Input, Output> = (input: Input, context: Context) => Promise<Output>;
type Rank<Item = TaskListItem> = (task: Item) => (number | string)[];

const dueOf = ({ due_at, due_date }: TaskListItem): number =>
  due_date ? dueInstant(due_date) : (due_at ?? Number.POSITIVE_INFINITY);
const pressing: Rank = (task) => [-task.priority, dueOf(task)];
const latest: Rank = (task) => [-task.updated_at];

/** Numbers and positions mean nothing from one project to the next, so those orders go project by project. */
const RANKS: Record<SortKey, Rank> = {
  priority: pressing,
  due: (task) => [dueOf(task)],
  created: (task) => [task.created_at],
  updated: latest,
  title: (task) => [task.title.toLowerCase()],
  status: (task) => [STATUSES.indexOf(task.status)],
  id: () => [],
  position: () => [],
};

/** Each list is in order already. Ties keep that order, and then the projects'. */
function merge<Item extends TaskListItem>(
  lists: { tasks: Item[]; complete: boolean }[],
  rank: Rank<Item>,
  { reverse, offset = 0, limit = Number.POSITIVE_INFINITY }: Page,
): { tasks: Item[]; complete: boolean } {
  const ranked = lists.flatMap(({ tasks }) => tasks).map((task) => [rank(task), task] as const);
  ranked.sort(([a], [b]) => {
    const at = a.findIndex((value, index) => value !== b[index]);
    return at < 0 ? 0 : (a[at] as number) < (b[at] as number) === !reverse ? -1 : 1;
  });
  return {
    tasks: ranked.slice(offset, offset + limit).map(([, task]) => task),
    complete: ranked.length <= offset + limit && lists.every(({ complete }) => complete),
  };
}

const sum = (counts: (number | undefined)[]): number => counts.reduce<number>((all, count = 0) => all + count, 0);

function listEach<Input extends Filter, Output extends TaskList>(
  input: Input,
  context: Context,
  read: Read<Input, Output>,
) {
  return inEachProject(input, context, async (own, inProject, mark) => {
    const list = await read(own, inProject);
    mark(list.tasks);
    return list;
  });
}

export async function listAll<Input extends Filter & Page & { total?: boolean; deleted?: boolean }>(
  input: Input,
  context: Context,
  read: Read<Input, TaskList>,
): Promise<TaskList> {
  const { limit, offset = 0, deleted } = input;
  // Each project's view of that name could have an order of its own.
  const order = input.view === undefined ? {} : { sort: input.sort ?? "priority" };
  const { outputs, whole } = await listEach(
    { ...input, ...order, offset: undefined, limit: limit && offset + limit },
    context,
    read,
  );
  const { tasks, complete } = merge(outputs, RANKS[input.sort ?? (deleted ? "updated" : "priority")], input);
  context.onTasks?.(tasks);
  return {
    tasks: context.onTasks ? [] : tasks,
    complete: complete && whole,
    ...(input.total && { total: sum(outputs.map(({ total }) => total)) }),
  };
}

export async function searchAll<Input extends Filter & Page>(
  input: Input,
  context: Context,
  read: Read<Input, SearchResult>,
): Promise<SearchResult> {
  const { outputs, whole } = await listEach(input, context, read);
  const rank: Rank<SearchMatch> = (task) => [
    Number(isClosed(task.status) && task.match.field !== "id"),
    FIELD_RANK[task.match.field],
    ...pressing(task),
  ];
  const { tasks, complete } = merge(outputs, rank, input);
  return { tasks, complete: complete && whole, closed_matches: sum(outputs.map((found) => found.closed_matches)) };
}

export async function boardOfAll<Input extends Filter & Page & { recent?: boolean }>(
  input: Input,
  context: Context,
  read: Read<Input, Board>,
): Promise<Board> {
  const { outputs, whole } = await inEachProject(input, context, async (own, inProject, mark) => {
    const { columns } = await read(own, inProject);
    for (const { tasks } of columns) mark(tasks);
    return columns;
  });
  const all = outputs.flat();
  const columns = [...new Set(all.map(({ status }) => status))].map((status) => {
    const own = all.filter((column) => column.status === status);
    const { tasks, complete } = merge(own, input.recent && isClosed(status) ? latest : pressing, input);
    return { status, total: sum(own.map(({ total }) => total)), tasks, complete: complete && whole };
  });
  return { columns };
}
