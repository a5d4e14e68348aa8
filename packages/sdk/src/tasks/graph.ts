import { fail, LIMITS } from "@openmates/protocol";
import { type TaskSummary, unpack } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { cycleText, nameOf } from "./resolve.ts";

/** The edges that a write leaves a task with. `task` is null for one that it creates. */
export interface EdgeChange {
  task: TaskSummary | null;
  parent: string | undefined;
  dependsOn: string[];
}

/** A task waits for its dependencies and its subtasks. */
interface Edges {
  parent: string | undefined;
  dependsOn: string[];
  dependants: Set<string>;
  children: Set<string>;
}

const NEW_TASK = "the new task";
const FEW_TASKS = 50;

const noEdges = (): Edges => ({ parent: undefined, dependsOn: [], dependants: new Set(), children: new Set() });

async function allEdges({ index }: ProjectView): Promise<Map<string, Edges>> {
  const all = new Map<string, Edges>();
  const of = (id: string): Edges => all.get(id) ?? (all.set(id, noEdges()).get(id) as Edges);
  for await (const page of index.list.scan()) {
    for (const { id, derived } of page.map(unpack)) {
      const { parent, dependsOn = [] } = derived;
      if (parent) of(parent).children.add(id);
      for (const other of dependsOn) of(other).dependants.add(id);
      if (parent || dependsOn.length > 0) Object.assign(of(id), { parent, dependsOn });
    }
  }
  return all;
}

/** The index's edges, read as they are needed, with a write's changes laid over them. */
class Graph {
  readonly #view: ProjectView;
  readonly #edges = new Map<string, Edges>();
  /** Every task's edges, once so many were read one by one that the pages are cheaper. */
  #all: Map<string, Edges> | undefined;

  constructor(view: ProjectView) {
    this.#view = view;
  }

  async load(ids: string[]): Promise<Edges[]> {
    const missing = ids.filter((id) => !this.#edges.has(id));
    const count = this.#edges.size + missing.length;
    if (!this.#all && count > FEW_TASKS && (await this.#view.index.pagesAreCheaper(count))) {
      this.#all = await allEdges(this.#view);
    }
    for (const id of this.#all ? missing.splice(0) : []) this.#edges.set(id, this.#all?.get(id) ?? noEdges());
    const nodes = missing.length > 0 ? await this.#view.index.nodes(missing) : [];
    for (const [index, { task, dependants, children }] of nodes.entries()) {
      this.#edges.set(missing[index] as string, {
        parent: task?.derived.parent,
        dependsOn: task?.derived.dependsOn ?? [],
        dependants: task ? dependants : new Set(),
        children: new Set(task ? children.keys() : []),
      });
    }
    return ids.map((id) => this.#edges.get(id) as Edges);
  }

  async apply({ task, parent, dependsOn }: EdgeChange): Promise<void> {
    const id = task?.id ?? NEW_TASK;
    const [own] = (await this.load([id])) as [Edges];
    for (const other of await this.load(own.dependsOn)) other.dependants.delete(id);
    for (const other of await this.load(dependsOn)) other.dependants.add(id);
    for (const other of await this.load(own.parent ? [own.parent] : [])) other.children.delete(id);
    for (const other of await this.load(parent ? [parent] : [])) other.children.add(id);
    Object.assign(own, { parent, dependsOn });
  }

  /**
   * A chain by which one of `from` waits for `target`. It is sought from both ends and given up when either runs
   * out, so an edge at the end of a long chain costs nothing.
   */
  async path(from: string[], target: string, budget = Number.POSITIVE_INFINITY): Promise<string[] | undefined> {
    const side = (frontier: string[], next: (edges: Edges) => string[]) => ({
      frontier,
      next,
      cameFrom: new Map<string, string | null>(frontier.map((id) => [id, null])),
    });
    const ahead = side(from, ({ dependsOn, children }) => [...dependsOn, ...children]);
    const behind = side([target], ({ dependants, parent }) => (parent ? [...dependants, parent] : [...dependants]));
    const trail = ({ cameFrom }: typeof ahead, start: string): string[] => {
      const ids: string[] = [];
      for (let id: string | null | undefined = start; id; id = cameFrom.get(id)) ids.push(id);
      return ids;
    };
    if (ahead.cameFrom.has(target)) return [target];
    while (ahead.frontier.length > 0 && behind.frontier.length > 0) {
      const [near, far] = behind.cameFrom.size <= ahead.cameFrom.size ? [behind, ahead] : [ahead, behind];
      if (near.cameFrom.size > budget) return;
      const { frontier } = near;
      near.frontier = [];
      for (const [index, edges] of (await this.load(frontier)).entries()) {
        for (const id of near.next(edges)) {
          if (near.cameFrom.has(id)) continue;
          near.cameFrom.set(id, frontier[index] as string);
          if (far.cameFrom.has(id)) return [...trail(ahead, id).reverse(), ...trail(behind, id).slice(1)];
          near.frontier.push(id);
        }
      }
    }
  }

  /** How deep the deepest task at or under `id` lies, counted no further than just past the limit. */
  async depth(id: string): Promise<number> {
    let depth = 0;
    for (let above = (await this.load([id]))[0]?.parent; above && depth <= LIMITS.subtaskDepth; depth++) {
      above = (await this.load([above]))[0]?.parent;
    }
    for (let level = [id]; depth <= LIMITS.subtaskDepth; depth++) {
      level = (await this.load(level)).flatMap(({ children }) => [...children]);
      if (level.length === 0) break;
    }
    return depth;
  }
}

async function refuseCycle(view: ProjectView, path: string[] | undefined): Promise<void> {
  if (!path) return;
  const nodes = await view.index.nodes([...path.slice(-1), ...path.slice(0, -1)]);
  const names = nodes.map(({ task }) => (task ? nameOf(view, task) : NEW_TASK));
  fail("CYCLE", `That would make a cycle, in which each task waits for the next: ${cycleText(names)}.`);
}

/** Refuses a write whose new edges, taken together, would form a cycle that this device can see or nest too deep. */
export async function checkEdges(view: ProjectView, changes: EdgeChange[]): Promise<void> {
  const graph = new Graph(view);
  for (const change of changes) await graph.apply(change);
  for (const { task, parent, dependsOn } of changes) {
    const id = task?.id ?? NEW_TASK;
    const had = new Set(task?.card.dependsOn);
    const added = dependsOn.filter((other) => !had.has(other));
    await refuseCycle(view, await graph.path(added, id));
    if (!parent || parent === task?.card.parent) continue;
    await refuseCycle(view, await graph.path([id], parent));
    if ((await graph.depth(id)) > LIMITS.subtaskDepth) {
      fail("LIMIT_EXCEEDED", `Subtasks can be at most ${LIMITS.subtaskDepth} deep.`);
    }
  }
}

/**
 * The cycle that `task` is in, starting with it. Only two writers who did not see each other can make one.
 * @param budget - Give up after about this many tasks in each direction.
 */
export async function cycleThrough(
  view: ProjectView,
  task: TaskSummary,
  budget?: number,
): Promise<TaskSummary[] | null> {
  const graph = new Graph(view);
  const [{ dependsOn, children }] = (await graph.load([task.id])) as [Edges];
  const path = await graph.path([...dependsOn, ...children], task.id, budget);
  return path ? view.tasks([task.id, ...path.slice(0, -1)]) : null;
}
