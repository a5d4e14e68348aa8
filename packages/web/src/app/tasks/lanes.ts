import type { RefObject } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { InputOf } from "../data/connection.ts";
import { call } from "../data/query.ts";
import { laterRevision } from "../data/revision.ts";
import { params } from "../data/route.ts";
import { showError } from "../data/toasts.ts";
import type { Item } from "../ui/vocabulary.ts";
import { selected, shownTasks } from "./selection.ts";

/** As many as one commit can change. */
const MOST_SELECTED = 1000;

/** A lane draws only one screenful, so what it holds must be asked for. */
const queries = new WeakMap<Element, InputOf<"tasks.list">>();

export function useLane(inside: RefObject<HTMLElement | null>, query: InputOf<"tasks.list">): void {
  useLayoutEffect(() => {
    const lane = inside.current?.closest("[data-lane]");
    if (lane) queries.set(lane, query);
  });
}

export const tasksIn = (parent: ParentNode): HTMLElement[] => [...parent.querySelectorAll<HTMLElement>("[data-task]")];
const drawnIn = (parent: ParentNode): Item[] => tasksIn(parent).flatMap((card) => shownTasks.get(card) ?? []);
const everyLane = (): Element[] => [...document.querySelectorAll("[data-lane]")];

async function heldBy(lanes: Element[], limit?: number): Promise<Item[]> {
  const lists = lanes.map(async (lane) => {
    const query = queries.get(lane);
    return query ? (await call("tasks.list", { ...query, limit })).tasks : drawnIn(lane);
  });
  return (await Promise.all(lists)).flat();
}

function add(tasks: Item[]): void {
  const next = new Map([...selected.value, ...tasks.map((task) => [task.task_id, task] as const)]);
  if (next.size <= MOST_SELECTED) selected.value = next;
  else showError({ message: `At most ${MOST_SELECTED.toLocaleString()} tasks can be selected. Filter them first.` });
}

/** Selects all of a lane, or with none all of the view. */
export function selectAll(lane: Element | null | undefined): Promise<void> {
  return heldBy(lane ? [lane] : everyLane(), MOST_SELECTED + 1).then(add, showError);
}

/** Selects a task, with those between it and the one of its lane that was selected last. */
export async function selectUpTo(task: Item, lane: Element | null): Promise<void> {
  const last = [...selected.value.keys()].at(-1);
  const isLast = ({ task_id }: Item): boolean => task_id === last;
  const drawn = lane ? drawnIn(lane) : [];
  const isScrolledAway = lane && last && !drawnIn(document).some(isLast);
  const tasks = isScrolledAway ? ((await heldBy([lane]).catch(showError)) ?? []) : drawn;
  const [from, to] = [tasks.findIndex(isLast), tasks.findIndex(({ task_id }) => task_id === task.task_id)];
  add(from < 0 || to < 0 ? [task] : tasks.slice(Math.min(from, to), Math.max(from, to) + 1));
}

/** The selection outlives changes, so it follows them: it drops what has left the view, and has the rest as they are. */
export function useLiveSelection(): void {
  const view = useRef(params.value);
  useEffect(() => {
    const before = selected.value;
    const isNewView = view.current !== params.value;
    view.current = params.value;
    // Until its answer comes, a new filter still draws the cards of the old one.
    const drawn = isNewView ? [] : drawnIn(document).filter(({ task_id }) => before.has(task_id));
    if (drawn.length === before.size) return;
    const follow = (tasks: Item[]): void => {
      const held = new Map(tasks.map((task) => [task.task_id as string, task]));
      const kept = [...selected.value].filter(([id]) => held.has(id) || !before.has(id));
      selected.value = new Map(kept.map(([id, task]) => [id, held.get(id) ?? task]));
    };
    heldBy(everyLane()).then(follow, showError);
  }, [laterRevision.value, params.value]);
}
