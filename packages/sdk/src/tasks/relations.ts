// A task's subtasks, and the tasks that wait for it.

import { either, fail, isClosed, retryWith } from "@openmates/protocol";
import { flag } from "../input/fields.ts";
import { isHeldUp, orderKey, positionOf, type TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { nameOf, resolveTasks } from "./resolve.ts";

export interface SubtaskChoice {
  /** Undefined in an operation that offers no such choice. */
  withSubtasks?: boolean;
  keepSubtasks?: boolean;
}

export function subtaskFields(verb: string, kept: string) {
  return { withSubtasks: flag(`${verb} their subtasks too`), keepSubtasks: flag(kept) };
}

const byNumber = (a: TaskSummary, b: TaskSummary): number => a.number - b.number;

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
    level = await view.tasks(parents.flatMap(({ children }) => [...children.keys()]).filter((id) => !seen.has(id)));
    for (const task of level) {
      seen.add(task.id);
      found.push(task);
    }
  }
  return found;
}

export function someNames(view: ProjectView, tasks: TaskSummary[]): string {
  const first = tasks.toSorted(byNumber).slice(0, 5);
  const names = first.map((task) => nameOf(view, task)).join(", ");
  return tasks.length > 5 ? `${names} and ${tasks.length - 5} more` : names;
}

export function checkChoice({ withSubtasks, keepSubtasks }: SubtaskChoice): void {
  if (withSubtasks && keepSubtasks)
    fail("USAGE", "keepSubtasks cannot be set while the subtasks are included.", { field: "keepSubtasks" });
}

export async function openSubtasks(view: ProjectView, tasks: TaskSummary[]): Promise<TaskSummary[]> {
  return (await descendants(view, tasks)).filter((task) => !isClosed(task.status));
}

/** The open tasks that waited for one which is now closed or deleted, and wait for nothing any more. */
export async function unblockedBy(view: ProjectView, { id, derived }: TaskSummary): Promise<TaskSummary[]> {
  const { dependants } = await view.index.node(id);
  if (derived.parent) dependants.add(derived.parent);
  return (await view.tasks(dependants))
    .filter((task) => !isClosed(task.status) && !isHeldUp(task))
    .sort((a, b) => (orderKey(a) < orderKey(b) ? -1 : 1));
}

/** The tasks that wait for this one, oldest first. */
export async function dependantsOf(view: ProjectView, id: string): Promise<TaskSummary[]> {
  return (await view.tasks((await view.index.node(id)).dependants)).sort(byNumber);
}

/** The tasks to delete, and the subtasks that lose their parent. If there are subtasks, the caller must have chosen. */
export async function selectForDeletion(
  view: ProjectView,
  id: string | string[],
  choice: SubtaskChoice,
): Promise<[TaskSummary[], TaskSummary[]]> {
  const named = await resolveTasks(view, id);
  const below = await descendants(view, named);
  if (choice.withSubtasks) return [[...named, ...below], []];
  if (below.length > 0 && !choice.keepSubtasks) {
    fail(
      "INVALID_STATE",
      `That would leave subtasks with no parent: ${someNames(view, below)}.`,
      either(
        retryWith("To move them up a level", { keepSubtasks: true }),
        retryWith("To delete them too", { withSubtasks: true }),
      ),
    );
  }
  const going = new Set<string | undefined>(named.map((task) => task.id));
  return [named, below.filter(({ derived }) => going.has(derived.parent))];
}
