import type { ProjectView, TaskSummary } from "@openmates/sdk";
import { lineOf } from "./pieces.ts";

const MOST_DEPENDENCIES = 20;

/** Another task whose text bears on a run. */
export interface Related {
  task: TaskSummary;
  relation: "parent" | "ancestor" | "dependency";
}

/** The task's parent, its dependencies, and then the tasks above its parent. */
export async function relatedTo(view: ProjectView, task: TaskSummary): Promise<Related[]> {
  const [, parent, ...ancestors] = await lineOf(view, task);
  const dependencies = await view.tasks((task.card.dependsOn ?? []).slice(0, MOST_DEPENDENCIES));
  const as = (relation: Related["relation"], tasks: TaskSummary[]): Related[] =>
    tasks.map((other) => ({ task: other, relation }));
  const all = [
    ...as("parent", parent ? [parent] : []),
    ...as("dependency", dependencies),
    ...as("ancestor", ancestors),
  ];
  // Two writers can make a cycle between them.
  return all.filter(
    ({ task: { id } }, index) => id !== task.id && all.findIndex((first) => first.task.id === id) === index,
  );
}
