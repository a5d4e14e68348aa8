import { fail, isClosed } from "@openmates/protocol";
import { flag } from "../input/fields.ts";
import { positionOf, type TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { nameOf } from "./resolve.ts";

export interface SubtaskChoice {
  /** Undefined in an operation that offers no such choice. */
  withSubtasks?: boolean;
  keepSubtasks?: boolean;
}

export function subtaskFields(verb: string, kept: string) {
  return { withSubtasks: flag(`${verb} their subtasks too`), keepSubtasks: flag(kept) };
}

export function byPosition(a: TaskSummary, b: TaskSummary): number {
  const [first, second] = [positionOf(a), positionOf(b)];
  return first < second ? -1 : first > second ? 1 : a.number - b.number;
}

/** Everything under `tasks` that is not itself one of them, parents before their subtasks. */
export async function descendants(view: ProjectView, tasks: TaskSummary[]): Promise<TaskSummary[]> {
  const seen = new Set(tasks.map(({ id }) => id));
  const found: TaskSummary[] = [];
  for (let level = tasks; level.length > 0; ) {
    const parents = await view.index.nodes(level.filter(({ derived }) => derived.subtasks).map(({ id }) => id));
    level = await view.index.tasks(
      parents.flatMap(({ children }) => [...children.keys()]).filter((id) => !seen.has(id)),
    );
    for (const task of level) {
      seen.add(task.id);
      found.push(task);
    }
  }
  return found;
}

export function someNames(view: ProjectView, tasks: TaskSummary[]): string {
  const names = tasks
    .toSorted((a, b) => a.number - b.number)
    .slice(0, 5)
    .map((task) => nameOf(view, task));
  return tasks.length > 5 ? `${names.join(", ")} and ${tasks.length - 5} more` : names.join(", ");
}

export function checkChoice({ withSubtasks, keepSubtasks }: SubtaskChoice): void {
  if (withSubtasks && keepSubtasks)
    fail("USAGE", "keepSubtasks cannot be set while the subtasks are included.", { field: "keepSubtasks" });
}

/** The open subtasks under `closing`, other than those that the write itself names. */
export async function strandedBy(
  view: ProjectView,
  closing: TaskSummary[],
  named: TaskSummary[],
): Promise<TaskSummary[]> {
  const ids = new Set(named.map(({ id }) => id));
  return (await descendants(view, closing)).filter((task) => !isClosed(task.status) && !ids.has(task.id));
}
