import { type Advice, suggest } from "@openmates/protocol";
import { OPEN_BUCKETS, type TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { quietSince } from "./present.ts";
import { cycleText, nameOf } from "./resolve.ts";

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

/** Agents ask often when nothing is ready, so with more tasks than this the answer does not look for cycles. */
const CYCLE_SEARCH_TASKS = 2000;

/** Sentences on what holds the open work up, for when nothing is ready. */
export async function whyNotReady(view: ProjectView, now: number): Promise<Advice & { reasons: string[] }> {
  const { index } = view;
  const [unheld, waiting] = [await index.count("todo"), await index.count("waiting")];
  const reasons: string[] = [];
  if (unheld) reasons.push(`Held for a start time, assigned to others or filtered out: ${unheld}.`);
  if (waiting) reasons.push(`Waiting for other tasks: ${waiting}.`);
  if (waiting && unheld + waiting <= CYCLE_SEARCH_TASKS) {
    for (const cycle of groupInWaves(await openTasks(view)).cycles.slice(0, 3)) {
      reasons.push(`These wait for each other: ${cycleText(cycle.map((task) => nameOf(view, task)))}.`);
    }
  }
  let quiet = 0;
  for (const task of await index.select({ buckets: ["in_progress"] })) if (await quietSince(view, task, now)) quiet++;
  if (quiet) reasons.push(`Claims that have gone quiet: ${quiet}.`);
  if (quiet) return { reasons, ...suggest("To see the quiet claims", "tasks.claims", { quiet: true }) };
  return { reasons, ...(waiting > 0 && suggest("To see what waits for what", "tasks.waves")) };
}
