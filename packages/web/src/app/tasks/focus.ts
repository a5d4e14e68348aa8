import { useLayoutEffect } from "preact/hooks";
import { useKeys } from "../ui/keys.ts";
import { clearSelection, focusedTask, toggleSelected } from "./selection.ts";

/** Gives the focus back to a task that was drawn again, as in another column or on return from its page. */
let wanted: string | undefined;

addEventListener("focusin", ({ target }) => {
  if (!(target as Element).closest("dialog")) wanted = (target as HTMLElement).dataset.task;
});
addEventListener("pointerdown", () => {
  wanted = undefined;
});

export function reclaimFocus(element: HTMLElement): void {
  if (element.dataset.task !== wanted) return;
  queueMicrotask(() => document.activeElement === document.body && element.focus({ preventScroll: true }));
}

const tasksIn = (parent: ParentNode): HTMLElement[] => [...parent.querySelectorAll<HTMLElement>("[data-task]")];

function currentLane(): Element | null | undefined {
  return focusedTask() && document.activeElement?.closest("[data-lane]");
}

export function neighbour(step: number): HTMLElement | undefined {
  const lane = currentLane();
  if (!lane) return tasksIn(document)[0];
  const tasks = tasksIn(lane);
  return tasks[tasks.indexOf(document.activeElement as HTMLElement) + step];
}

/** The task at about the same height in the next lane that has any. */
function across(step: number): HTMLElement | undefined {
  const lanes = [...document.querySelectorAll("[data-lane]:has([data-task])")];
  const lane = currentLane();
  const next = lane && lanes[lanes.indexOf(lane) + step];
  const height = document.activeElement?.getBoundingClientRect().top ?? 0;
  const distance = (task: Element): number => Math.abs(task.getBoundingClientRect().top - height);
  return next ? tasksIn(next).sort((a, b) => distance(a) - distance(b))[0] : undefined;
}

function focus(element: HTMLElement | undefined): boolean {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
  return !!element;
}

/** Moves among the `data-task` elements of each `data-lane`, and selects them. */
export function useTaskKeys(): void {
  useLayoutEffect(() => clearSelection, []);
  useKeys({
    j: () => focus(neighbour(1)),
    k: () => focus(neighbour(-1)),
    ArrowDown: () => focus(neighbour(1)),
    ArrowUp: () => focus(neighbour(-1)),
    ArrowRight: () => focus(across(1)),
    ArrowLeft: () => focus(across(-1)),
    Escape: clearSelection,
    x() {
      const task = focusedTask();
      if (task) toggleSelected(task);
    },
  });
}
