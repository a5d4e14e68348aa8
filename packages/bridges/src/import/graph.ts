import { fail, LIMITS } from "@openmates/sdk";

interface Node {
  parent?: string;
  dependsOn?: string[];
}

/** Depth first without recursion, because a chain of dependencies may be as long as the file. */
function findCycle(edges: Map<string, string[]>): string[] | undefined {
  const finished = new Set<string>();
  const onPath = new Set<string>();
  for (const start of edges.keys()) {
    const path = finished.has(start) ? [] : [{ key: start, next: 0 }];
    for (let top = path.at(-1); top; top = path.at(-1)) {
      onPath.add(top.key);
      const target = edges.get(top.key)?.[top.next++];
      if (target === undefined) {
        finished.add(top.key);
        onPath.delete(top.key);
        path.pop();
      } else if (onPath.has(target)) {
        return [...path.slice(path.findIndex(({ key }) => key === target)).map(({ key }) => key), target];
      } else if (!finished.has(target)) path.push({ key: target, next: 0 });
    }
  }
  return undefined;
}

/** The tasks above one, nearest first. It stops just past the depth limit, so a loop of parents ends too. */
export function ancestors(nodes: Map<string, Node>, key: string): string[] {
  const above: string[] = [];
  for (let up = nodes.get(key)?.parent; up && above.length <= LIMITS.subtaskDepth; up = nodes.get(up)?.parent) {
    above.push(up);
  }
  return above;
}

/** A task waits for its dependencies and for its subtasks, and must never wait for itself. */
export function checkGraph<Task extends Node>(nodes: Map<string, Task>, nameOf: (task: Task) => string): void {
  const waitsFor = new Map<string, string[]>();
  for (const [key, { dependsOn = [] }] of nodes) {
    // Finished work may have depended on its own parent.
    const above = dependsOn.length > 0 ? ancestors(nodes, key) : [];
    const awaited = dependsOn.filter((other) => !above.includes(other));
    waitsFor.set(key, awaited);
  }
  for (const [key, { parent }] of nodes) if (parent) waitsFor.get(parent)?.push(key);
  const cycle = findCycle(waitsFor)?.map((key) => nameOf(nodes.get(key) as Task));
  if (cycle) {
    const path = (cycle.length > 20 ? [...cycle.slice(0, 18), "…", cycle[0]] : cycle).join(" → ");
    fail("CYCLE", `Nothing was imported. Each of these tasks would wait for the next: ${path}. Remove one link.`);
  }
  for (const [key, node] of nodes) {
    if (ancestors(nodes, key).length > LIMITS.subtaskDepth) {
      fail(
        "LIMIT_EXCEEDED",
        `Nothing was imported. ${nameOf(node)} is more than ${LIMITS.subtaskDepth} subtasks deep.`,
      );
    }
  }
}
