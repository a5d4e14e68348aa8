import { fail, LIMITS } from "@openmates/sdk";
import { keepExtra, nameOf } from "../source/links.ts";
import type { SourceTask } from "../source/record.ts";
import type { Warnings } from "../text/warnings.ts";

export interface Node {
  parent?: string;
  dependsOn?: string[];
  closed: boolean;
}

/** A link, as the task that has it names it. */
export interface TaskLink {
  task: string;
  kind: "parent" | "dependency";
  to: string;
}

/** One task waiting for another. Without its link, the board loses `cost`. */
interface Wait {
  link: TaskLink;
  awaited: string;
  cost: number;
}

const COST = { finished: 0, open: 1, parent: 2, fixed: Number.POSITIVE_INFINITY };
/** How far back a long cycle is searched for a cheaper link. It is more than any chain of subtasks. */
const LOOK_BACK = 64;

/** The tasks above one, nearest first. It stops just past the depth limit, so a loop of parents ends too. */
export function ancestors(nodes: Map<string, { parent?: string }>, key: string): string[] {
  const above: string[] = [];
  for (let up = nodes.get(key)?.parent; up && above.length <= LIMITS.subtaskDepth; up = nodes.get(up)?.parent) {
    above.push(up);
  }
  return above;
}

/** Depth first without recursion, because a chain of dependencies may be as long as the file. */
function cutCycles(waits: Map<string, Wait[]>): TaskLink[] {
  const cut = new Set<Wait>();
  const finished = new Set<string>();
  const progress = new Map<string, number>();
  const current = (key: string) => waits.get(key)?.[progress.get(key) ?? 0];
  const advance = (key: string) => progress.set(key, (progress.get(key) ?? 0) + 1);
  // From the last task, so that of two equal links the one that points ahead in the source goes.
  for (const start of [...waits.keys()].reverse()) {
    const path = [start];
    const depths = new Map([[start, 0]]);
    for (let top = path.at(-1); top !== undefined; top = path.at(-1)) {
      const wait = current(top);
      if (!wait) {
        finished.add(top);
        depths.delete(path.pop() as string);
        continue;
      }
      const first = depths.get(wait.awaited);
      if (finished.has(wait.awaited)) advance(top);
      else if (first === undefined) depths.set(wait.awaited, path.push(wait.awaited) - 1);
      else {
        let [depth, cheapest] = [path.length - 1, wait];
        for (let at = depth - 1; at >= first && (path.length - at < LOOK_BACK || cheapest.cost === COST.fixed); at--) {
          const other = current(path[at] as string) as Wait;
          if (other.cost < cheapest.cost) [depth, cheapest] = [at, other];
        }
        if (cheapest.cost < COST.fixed) cut.add(cheapest);
        for (const key of path.splice(depth + 1)) depths.delete(key);
        advance(path[depth] as string);
      }
    }
  }
  return Array.from(cut, ({ link }) => link);
}

function subtaskWaits(nodes: Map<string, Node>, isFixed: (link: TaskLink) => boolean): Map<string, Wait[]> {
  const waits = new Map(Array.from(nodes.keys(), (key) => [key, [] as Wait[]]));
  for (const [task, { parent }] of nodes) {
    const link = parent && ({ task, kind: "parent", to: parent } as const);
    if (link) waits.get(link.to)?.push({ link, awaited: task, cost: isFixed(link) ? COST.fixed : COST.parent });
  }
  return waits;
}

/** One link from each loop of parents. */
export function parentLoops(nodes: Map<string, Node>, isFixed = (_: TaskLink) => false): TaskLink[] {
  return cutCycles(subtaskWaits(nodes, isFixed));
}

/** A task waits for its dependencies and for its subtasks, and must never wait for itself. One link from each cycle. */
export function cycleLinks(nodes: Map<string, Node>, isFixed = (_: TaskLink) => false): TaskLink[] {
  const waits = subtaskWaits(nodes, isFixed);
  for (const [task, { dependsOn = [], closed }] of nodes) {
    const above = dependsOn.length > 0 ? ancestors(nodes, task) : [];
    for (const to of dependsOn) {
      const isPast = closed || nodes.get(to)?.closed;
      // Finished work may have depended on its own parent.
      if (isPast && above.includes(to)) continue;
      const link = { task, kind: "dependency", to } as const;
      waits.get(task)?.push({ link, awaited: to, cost: COST[isFixed(link) ? "fixed" : isPast ? "finished" : "open"] });
    }
  }
  return cutCycles(waits);
}

/** Takes a link from a task of the source, and keeps it as an extra. */
export function keepAsText(task: SourceTask, kind: TaskLink["kind"], other: SourceTask, warnings: Warnings): void {
  if (kind === "parent") task.parent = undefined;
  else task.dependsOn = task.dependsOn.filter((key) => key !== other.key);
  keepExtra(task, `${kind} in a cycle`, other.id ?? other.title);
  warnings.add(`Links to a ${kind} that would close a cycle are kept as text`, `${nameOf(task)} → ${nameOf(other)}`);
}

export function checkDepth<Task extends { parent?: string }>(
  nodes: Map<string, Task>,
  name: (task: Task) => string,
): void {
  for (const [key, node] of nodes) {
    if (ancestors(nodes, key).length > LIMITS.subtaskDepth)
      fail("LIMIT_EXCEEDED", `Nothing was imported. ${name(node)} is more than ${LIMITS.subtaskDepth} subtasks deep.`);
  }
}
