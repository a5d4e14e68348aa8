import { OPEN_BUCKETS, type TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";

export interface Waves {
  /** The first waits for nothing. Each later one waits only for those before it. All are in list order. */
  waves: TaskSummary[][];
  /** In a cycle, or waiting for one. */
  stuck: TaskSummary[];
  /** In each, every task waits for the next and the last for the first. */
  cycles: TaskSummary[][];
}

interface Vertex {
  task: TaskSummary;
  holdsUp: Vertex[];
  /** How many of the tasks that it waits for have no wave yet. */
  unplaced: number;
  wave: number;
}

/** Follows `next` from each start. A walk that meets itself has found a cycle. */
export function findCycles<Node>(starts: Iterable<Node>, next: (node: Node) => Node | undefined): Node[][] {
  const seen = new Set<Node>();
  const cycles: Node[][] = [];
  for (const start of starts) {
    const walk: Node[] = [];
    let node: Node | undefined = start;
    for (; node && !seen.has(node); node = next(node)) {
      seen.add(node);
      walk.push(node);
    }
    if (node && walk.includes(node)) cycles.push(walk.slice(walk.indexOf(node)));
  }
  return cycles;
}

export const openTasks = (view: ProjectView): Promise<TaskSummary[]> => view.select({ buckets: OPEN_BUCKETS });

/** Most tasks have no parent and no dependencies, and so need no vertex. */
function linkedVertices(open: TaskSummary[]): Map<string, Vertex> {
  const edges: [waiter: string, awaited: string][] = [];
  for (const { id, derived } of open) {
    if (derived.parent) edges.push([derived.parent, id]);
    if (derived.dependsOn) for (const awaited of derived.dependsOn) edges.push([id, awaited]);
  }
  const linked = new Set(edges.flat());
  const vertices = new Map<string, Vertex>();
  for (const task of open) if (linked.has(task.id)) vertices.set(task.id, { task, holdsUp: [], unplaced: 0, wave: 0 });
  for (const edge of edges) {
    const [waiter, awaited] = edge.map((id) => vertices.get(id));
    if (!waiter || !awaited) continue;
    waiter.unplaced++;
    awaited.holdsUp.push(waiter);
  }
  return vertices;
}

export function groupInWaves(open: TaskSummary[]): Waves {
  const vertices = linkedVertices(open);
  const placed = [...vertices.values()].filter(({ unplaced }) => unplaced === 0);
  for (const { holdsUp, wave } of placed) {
    for (const waiter of holdsUp) {
      waiter.wave = wave + 1;
      if (--waiter.unplaced === 0) placed.push(waiter);
    }
  }
  const waves = Array.from({ length: (placed.at(-1)?.wave ?? 0) + 1 }, (): TaskSummary[] => []);
  const stuck: Vertex[] = [];
  for (const task of open) {
    const vertex = vertices.get(task.id);
    if (vertex?.unplaced) stuck.push(vertex);
    else waves[vertex?.wave ?? 0]?.push(task);
  }
  // Every stuck task waits for another stuck one, so following those always ends in a cycle.
  const waitsFor = new Map(stuck.flatMap(({ task, holdsUp }) => holdsUp.map((other) => [other.task, task] as const)));
  const tasks = stuck.map(({ task }) => task);
  return { waves, stuck: tasks, cycles: findCycles(tasks, (task) => waitsFor.get(task)) };
}

type Wave = { wave: number; tasks: TaskSummary[] };

/** The first waves, each cut to `limit` tasks. Those that a task shown in a later wave waits for are kept first. */
export function abridge(waves: Wave[], limit: number): (Wave & { total: number })[] {
  const kept = new Set<string>();
  const awaited = new Set<string>();
  const holdsUp = ({ id, derived }: TaskSummary): boolean => awaited.has(id) || kept.has(derived.parent ?? "");
  const lastFirst = waves.slice(0, limit).reverse();
  const abridged = lastFirst.map(({ wave, tasks: all }) => {
    const tasks = [...all.filter(holdsUp), ...all.filter((task) => !holdsUp(task))].slice(0, limit);
    for (const { id, derived } of tasks) {
      kept.add(id);
      for (const other of derived.dependsOn ?? []) awaited.add(other);
    }
    return { wave, tasks, total: all.length };
  });
  return abridged.reverse();
}
