import { useLayoutEffect } from "preact/hooks";
import { useKeys } from "../ui/keys.ts";
import { selectAll, tasksIn, useLiveSelection } from "./lanes.ts";
import { clearSelection, focusedTask, selected, toggleSelected } from "./selection.ts";

/** Gives the focus back to a task that was drawn again, as in another column or on return from its page. */
let wanted: string | undefined;

addEventListener("focusin", ({ target }) => {
  if (!(target as Element).closest("dialog")) wanted = (target as HTMLElement).dataset.task;
});
addEventListener("pointerdown", () => {
  wanted = undefined;
});

/** Set while the user scrolls by hand, when nothing may scroll for them. */
let scrolling = false;
for (const type of ["wheel", "keydown"])
  addEventListener(type, () => (scrolling = type === "wheel"), { passive: true });

/** Call it whenever a task is drawn, since a card that is moved loses the focus too. */
export function reclaimFocus(element: HTMLElement): void {
  if (element.dataset.task !== wanted) return;
  queueMicrotask(() => {
    if (document.activeElement !== document.body && document.activeElement !== element) return;
    if (scrolling) element.focus({ preventScroll: true });
    else focus(element);
  });
}

/** Call it before a card is taken away. If it is not drawn again, the focus goes to the card that takes its place. */
export function handOverFocus(element: HTMLElement): void {
  const lane = element.closest("[data-lane]");
  if (!lane || scrolling || element.dataset.task !== wanted) return;
  const index = tasksIn(lane).indexOf(element);
  setTimeout(() => {
    if (!lane.isConnected || document.activeElement !== document.body) return;
    const left = tasksIn(lane);
    focus(left[index] ?? left.at(-1) ?? tasksIn(document)[0]);
  });
}

export function currentLane(): Element | null | undefined {
  return focusedTask() && document.activeElement?.closest("[data-lane]");
}

function neighbour(step: number): HTMLElement | undefined {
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

/** Selects the focused task and the next one, and moves there. */
function extend(step: number): boolean {
  const from = focusedTask();
  if (from && !selected.value.has(from.task_id)) toggleSelected(from);
  const to = focus(neighbour(step)) && focusedTask();
  if (to && !selected.value.has(to.task_id)) toggleSelected(to);
  return !!to;
}

/** Moves among the `data-task` elements of each `data-lane`, and selects them. */
export function useTaskKeys(): void {
  useLayoutEffect(() => clearSelection, []);
  useLiveSelection();
  useKeys({
    J: () => extend(1),
    K: () => extend(-1),
    "mod+a": () => selectAll(currentLane()),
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
