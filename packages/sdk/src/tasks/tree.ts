import { isClosed } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import type { RelatedTask, SubtaskProgress, TaskListItem } from "../model/task.ts";
import type { ProjectView } from "../replica/view.ts";
import { presentEach, presentList } from "./present.ts";
import { byPosition, descendants } from "./relations.ts";
import { resolveTask } from "./resolve.ts";
import { findCycles, openTasks } from "./waves.ts";

/** A task with its place in a tree. */
export interface TreeRow extends TaskListItem {
  /** 0 for a root. */
  depth: number;
  /** How far its subtasks have got, at every depth. */
  progress: SubtaskProgress | null;
}

/** Tasks with their subtasks. */
export interface Tree {
  /** Each task is followed by its subtasks. */
  tasks: TreeRow[];
  /** Tasks that two writers made each other's parents. In each, every task is the parent of the next. */
  cycles: RelatedTask[][];
}

/** Every tree that holds an open task, or with `all` every task. */
async function everyTree(view: ProjectView, all: boolean): Promise<Map<string, TaskSummary>> {
  const closed = all ? await view.select({ buckets: ["done", "cancelled"] }) : [];
  const tasks = new Map<string, TaskSummary>();
  for (let found = [...(await openTasks(view)), ...closed]; found.length > 0; ) {
    for (const task of found) tasks.set(task.id, task);
    const parents = found.flatMap(({ derived }) => derived.parent ?? []);
    found = await view.tasks(new Set(parents.filter((id) => !tasks.has(id))));
  }
  for (const task of await descendants(view, [...tasks.values()])) tasks.set(task.id, task);
  return tasks;
}

export async function treeOf(view: ProjectView, { id, all = false }: { id?: string; all?: boolean }): Promise<Tree> {
  const top = id === undefined ? [] : [await resolveTask(view, id)];
  const tasks = top[0]
    ? new Map([...top, ...(await descendants(view, top))].map((task) => [task.id, task]))
    : await everyTree(view, all);
  const parentOf = ({ derived }: TaskSummary): TaskSummary | undefined => tasks.get(derived.parent ?? "");
  const cycles = findCycles(tasks.values(), parentOf).map((cycle) => [
    cycle[0] as TaskSummary,
    ...cycle.slice(1).reverse(),
  ]);
  const cycleStarts = new Set(cycles.map(([first]) => first));
  const under = new Map<string | undefined, TaskSummary[]>();
  for (const task of [...tasks.values()].sort(byPosition)) {
    const parent = cycleStarts.has(task) ? undefined : parentOf(task)?.id;
    if (!under.has(parent)) under.set(parent, []);
    under.get(parent)?.push(task);
  }

  type Place = { task: TaskSummary; depth: number; parent?: Place } & SubtaskProgress;
  const places: Place[] = [];
  const waiting: Place[] = [];
  const addChildren = (parent?: Place): void => {
    for (const task of under.get(parent?.task.id)?.toReversed() ?? [])
      waiting.push({ task, parent, depth: parent ? parent.depth + 1 : 0, closed: 0, total: 0 });
  };
  addChildren();
  for (let place = waiting.pop(); place; place = waiting.pop()) {
    places.push(place);
    addChildren(place);
  }
  for (const { task, parent, closed, total } of places.toReversed()) {
    if (!parent) continue;
    parent.closed += closed + Number(isClosed(task.status));
    parent.total += total + 1;
  }
  const ordered = places.map(({ task }) => task);
  const rows = (await presentList(view, ordered)).map((item, index): TreeRow => {
    const { depth, closed, total } = places[index] as Place;
    return Object.assign(item, { depth, progress: total ? { closed, total } : null });
  });
  return { tasks: rows, cycles: cycles.map((cycle) => presentEach(view, cycle)) };
}
