import { fail, LIMITS } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { nameOf } from "./resolve.ts";
import type { TaskSummary } from "./summary.ts";

/** The chain by which `from` waits for `target`, through dependencies and subtasks, if there is one. */
async function waitingPath(view: Replica, from: string[], target: string): Promise<string[] | undefined> {
  const cameFrom = new Map<string, string | null>(from.map((id) => [id, null]));
  for (let frontier = from; frontier.length > 0; ) {
    if (cameFrom.has(target)) {
      const path: string[] = [];
      for (let id: string | null | undefined = target; id; id = cameFrom.get(id)) path.push(id);
      return path.reverse();
    }
    const next: string[] = [];
    for (const { task, children } of await view.index.nodes(frontier)) {
      for (const id of [...(task?.derived.dependsOn ?? []), ...children.keys()]) {
        if (!task || cameFrom.has(id)) continue;
        cameFrom.set(id, task.id);
        next.push(id);
      }
    }
    frontier = next;
  }
}

async function refuseCycle(view: Replica, path: string[], closing: string): Promise<never> {
  const names = (await view.index.tasks(path)).map((task) => nameOf(view, task));
  const cycle = names.at(-1) === closing ? names : [...names, closing];
  return fail(
    "CYCLE",
    `That would make a cycle, in which each task waits for the next: ${[closing, ...cycle].join(" → ")}.`,
  );
}

async function checkDepth(view: Replica, task: TaskSummary | null, parent: TaskSummary): Promise<void> {
  let depth = 0;
  for (let above: TaskSummary | undefined = parent; above && depth <= LIMITS.subtaskDepth; depth++) {
    [above] = above.derived.parent ? await view.index.tasks([above.derived.parent]) : [];
  }
  for (let level = task ? [task.id] : []; depth <= LIMITS.subtaskDepth; depth++) {
    level = (await view.index.nodes(level)).flatMap(({ children }) => [...children.keys()]);
    if (level.length === 0) return;
  }
  fail("LIMIT_EXCEEDED", `Subtasks can be at most ${LIMITS.subtaskDepth} deep.`);
}

/** Refuses new edges that this device can see would form a cycle or nest too deep. `task` is null for a new one. */
export async function checkEdges(
  view: Replica,
  task: TaskSummary | null,
  parent: TaskSummary | undefined,
  dependsOn: string[],
): Promise<void> {
  const name = task ? nameOf(view, task) : "the new task";
  if (task && dependsOn.length > 0) {
    const path = await waitingPath(view, dependsOn, task.id);
    if (path) await refuseCycle(view, path, name);
  }
  if (!parent) return;
  const path = await waitingPath(view, task ? [...dependsOn, task.id] : dependsOn, parent.id);
  if (path) await refuseCycle(view, path[0] === task?.id && path.length > 1 ? path.slice(1) : path, name);
  await checkDepth(view, task, parent);
}
