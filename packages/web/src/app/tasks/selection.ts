import { signal } from "@preact/signals";
import { call } from "../data/query.ts";
import type { Item } from "../ui/vocabulary.ts";

export const selected = signal(new Map<string, Item>());
/** The task whose page is open. */
export const openTask = signal<Item>();

/** The task that each card and row on the page stands for. */
export const shownTasks = new WeakMap<Element, Item>();

export function focusedTask(): Item | undefined {
  return document.activeElement ? shownTasks.get(document.activeElement) : undefined;
}

/** Reads the tasks again, since they may have changed after they were selected or dragged. */
export function asTheyAreNow(tasks: Item[]): Promise<Item[]> {
  return Promise.all(
    tasks.map((task) => {
      const { task_id: id } = task;
      const card = document.querySelector(`[data-task="${CSS.escape(id)}"]`);
      const shown = openTask.value?.task_id === id ? openTask.value : card && shownTasks.get(card);
      return shown ?? call("tasks.show", { id }).catch(() => task);
    }),
  );
}

/** The selection, with what is drawn as it now is. It has the order of the page, unless part of it is scrolled away. */
function selectedTasks(): Item[] {
  const drawn = [...document.querySelectorAll("[data-task]")].flatMap((card) => shownTasks.get(card) ?? []);
  const chosen = drawn.filter(({ task_id }) => selected.value.has(task_id));
  const now = new Map(chosen.map((task) => [task.task_id, task]));
  if (now.size === selected.value.size) return [...now.values()];
  return [...selected.value.values()].map((task) => now.get(task.task_id) ?? task);
}

/** What a shortcut or a command acts on. */
export function targets(): Item[] {
  if (selected.value.size > 0) return selectedTasks();
  const task = focusedTask() ?? openTask.value;
  return task ? [task] : [];
}

export function toggleSelected(task: Item): void {
  const next = new Map(selected.value);
  if (!next.delete(task.task_id)) next.set(task.task_id, task);
  selected.value = next;
}

export function clearSelection(): void {
  if (selected.value.size > 0) selected.value = new Map();
}
