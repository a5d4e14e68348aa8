import type { Warnings } from "../text/warnings.ts";
import { badRecord, quoted, type SourceTask } from "./record.ts";

export function nameOf(task: SourceTask): string {
  return task.id ?? quoted(task.title);
}

/** Adds to a list among a task's extras. */
export function keepExtra(task: SourceTask, name: string, value: unknown): void {
  task.extras[name] = [task.extras[name] ?? [], value].flat();
}

/** Moves each link to the task that owns it here. One that leads out of the source becomes an extra. */
export function resolveLinks(tasks: SourceTask[], warnings: Warnings): void {
  const byKey = new Map<string, SourceTask>();
  for (const task of tasks) {
    const first = byKey.get(task.key);
    if (first) badRecord(task.place, `the id ${quoted(task.key)} is also used at ${first.place}.`);
    byKey.set(task.key, task);
  }
  const follow = (task: SourceTask, link: string, key: string | undefined): SourceTask | undefined => {
    if (key === undefined || byKey.has(key)) return byKey.get(key as string);
    keepExtra(task, `missing ${link}`, key);
    warnings.add(`Links whose ${link} is not in the source are kept as text`, `${nameOf(task)} → ${key}`);
    return undefined;
  };
  for (const task of tasks) {
    task.parent = follow(task, "parent", task.parent)?.key;
    task.discoveredFrom = follow(task, "originating task", task.discoveredFrom)?.key;
    task.dependsOn = task.dependsOn.filter((key) => follow(task, "dependency", key));
  }
  for (const task of tasks) {
    for (const key of task.blocks ?? []) follow(task, "dependant", key)?.dependsOn.push(task.key);
    for (const key of task.children ?? []) {
      const child = follow(task, "subtask", key);
      if (child) setParent(child, task.key, warnings);
    }
  }
  for (const task of tasks) task.dependsOn = [...new Set(task.dependsOn)];
}

export function setParent(task: SourceTask, key: string, warnings: Warnings): void {
  task.parent ??= key;
  if (task.parent === key) return;
  keepExtra(task, "other parents", key);
  warnings.add("A task has one parent here, so further ones are kept as text", nameOf(task));
}
