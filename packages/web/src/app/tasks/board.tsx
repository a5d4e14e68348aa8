import { isClosed, type Status } from "@openmates/protocol/vocabulary";
import type { TaskList } from "@openmates/sdk";
import { signal } from "@preact/signals";
import { Move, Plus } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { canWrite } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { isNarrow, isTouch } from "../phone/screen.ts";
import { useKeys } from "../ui/keys.ts";
import { StatusIcon } from "../ui/marks.tsx";
import { IconButton, Problem } from "../ui/parts.tsx";
import { type Item, idsOf, nameOf, STATUS_NAMES, USUAL_STATUSES } from "../ui/vocabulary.ts";
import { fetchedRows, useWindow } from "../ui/window.ts";
import { TaskCard } from "./card.tsx";
import { changeStatus, type Place, pendingChanges } from "./change-status.tsx";
import { ColumnTabs } from "./column-tabs.tsx";
import { newTask } from "./create.tsx";
import { NoTasks } from "./empty.tsx";
import { currentFilter, type Filter } from "./filters.tsx";
import { currentLane } from "./focus.ts";
import { tasksIn, useLane } from "./lanes.ts";
import { moveCard } from "./move-card.tsx";
import { pendingEdits, withPendingEdits } from "./pending-edits.ts";
import { focusedTask, selected, shownTasks, targets } from "./selection.ts";

/** A card with the gap under it. */
export const CARD_HEIGHT = 116;
/** A new task cannot be created in these columns. */
const NOT_FOR_NEW: Status[] = ["blocked", "awaiting_approval", "failed", "done", "cancelled"];

const dragged = signal<Item[]>([]);

type Slice = TaskList & { revision?: number };

/** A column's tasks, with the moves that the last answer does not include yet. */
function withPendingChanges(status: Status, slice: Slice, atTop: boolean): [Item[], number] {
  const { tasks, total = 0, revision = 0 } = slice;
  let shown: Item[] = tasks;
  for (const { task, place } of pendingChanges.after(revision)) {
    const others = shown.filter(({ task_id }) => task_id !== task.task_id);
    const beside = others.findIndex(({ task_id }) => task_id === place?.other.task_id);
    if (task.status !== status) shown = others;
    else if (beside >= 0) shown = others.toSpliced(beside + Number(place?.side === "after"), 0, task);
    else if (atTop && others.length === shown.length) shown = [task, ...others];
  }
  return [shown, total + shown.length - tasks.length];
}

/** The gap that the pointer is at, as a side of the card above or below it. Closed columns go by time, and have none. */
function placeAt({ currentTarget, clientY }: DragEvent, status: Status): Place | undefined {
  if (isClosed(status)) return undefined;
  const moving = new Set(idsOf(dragged.value));
  const cards = tasksIn(currentTarget as Element).flatMap((card) => {
    const [other, { top, height }] = [shownTasks.get(card), card.getBoundingClientRect()];
    return other && !moving.has(other.task_id) ? { other, distance: top + height / 2 - clientY } : [];
  });
  // Between two priorities, the card keeps its own if that is one of them, and otherwise joins the nearer neighbour.
  const rank = ({ other, distance }: (typeof cards)[number]): number =>
    other.priority === dragged.value[0]?.priority ? 0 : Math.abs(distance);
  const [nearest] = [cards.find(({ distance }) => distance > 0), cards.findLast(({ distance }) => distance <= 0)]
    .filter((card) => card !== undefined)
    .sort((a, b) => rank(a) - rank(b));
  return nearest && { other: nearest.other, side: nearest.distance > 0 ? "before" : "after" };
}

function drop(status: Status, event: DragEvent): unknown {
  const [tasks, place] = [dragged.value, placeAt(event, status)];
  dragged.value = [];
  const card = (event.target as Element).closest("[data-task]");
  const isPutBack = tasks.length === 1 && card && shownTasks.get(card)?.task_id === tasks[0]?.task_id;
  return isPutBack || changeStatus(tasks, status, place);
}

function Column({ status, filter, start }: { status: Status; filter: Filter; start: Slice }): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  // While cards are dragged over the column: how far down it they would land, if it has places.
  const [over, setOver] = useState<number | boolean>(false);
  const { first, last, offset, limit } = useWindow(scroller, CARD_HEIGHT, status);
  const sort = isClosed(status) ? "updated" : undefined;
  useLane(scroller, { ...filter, status, sort });
  const input = offset > 0 ? { ...filter, status, sort, offset, limit, total: true } : null;
  const own = useQuery("tasks.list", input, { keep: true });
  const slice = own.data ? { ...own.data, revision: own.revision } : start;
  const base = (own.data && own.input?.offset) || 0;
  const [tasks, total] = withPendingChanges(status, slice, base === 0);
  const from = Math.max(first, base);
  // A change of filter draws the board once before its answer comes, and the cards need not be drawn for that.
  const cards = useMemo(
    () =>
      tasks.slice(from - base, Math.max(0, last - base)).map((task) => {
        const card = (
          <TaskCard
            key={task.task_id}
            task={withPendingEdits(task, slice.revision)}
            draggable={canWrite.value}
            onDragStart={() => (dragged.value = selected.value.has(task.task_id) ? targets() : [task])}
            onDragEnd={() => (dragged.value = [])}
          />
        );
        if (!isTouch.value || !canWrite.value) return card;
        return (
          <div key={task.task_id} class="card-with-button">
            {card}
            <IconButton
              icon={Move}
              label={`Move ${nameOf(task)}`}
              onClick={(at) => moveCard(task, currentFilter(), at)}
            />
          </div>
        );
      }),
    [slice.tasks, pendingChanges.all.value, pendingEdits.all.value, from, last, canWrite.value, isTouch.value],
  );
  const name = STATUS_NAMES[status];
  return (
    <section
      class={`lane ${over !== false && dragged.value.length > 0 ? "over" : ""} ${total === 0 ? "vacant" : ""}`}
      aria-label={name}
      data-lane={status}
      onDragOver={(event) => {
        if (dragged.value.length === 0) return;
        event.preventDefault();
        const place = placeAt(event, status);
        const index = tasks.findIndex(({ task_id }) => task_id === place?.other.task_id);
        setOver(index < 0 || (base + index + Number(place?.side === "after")) * CARD_HEIGHT);
      }}
      onDragLeave={({ currentTarget, relatedTarget }) =>
        currentTarget.contains(relatedTarget as Node) || setOver(false)
      }
      onDrop={(event) => {
        event.preventDefault();
        setOver(false);
        drop(status, event);
      }}
    >
      <header>
        <StatusIcon status={status} />
        <h2>{name}</h2>
        <span class="muted grow">{total.toLocaleString()}</span>
        {canWrite.value && !NOT_FOR_NEW.includes(status) && (
          <IconButton icon={Plus} label={`New task in ${name}`} onClick={() => newTask({ status })} />
        )}
      </header>
      <div ref={scroller} class="lane-body">
        <div style={{ height: `${total * CARD_HEIGHT}px`, paddingTop: `${Math.min(from, total) * CARD_HEIGHT}px` }}>
          {cards}
          {typeof over === "number" && dragged.value.length > 0 && (
            <hr class="drop-mark" style={{ top: `${over}px` }} />
          )}
        </div>
      </div>
    </section>
  );
}

function useMoveKeys(statuses: Status[]): void {
  function sideways(step: number): unknown {
    const task = focusedTask();
    const status = task && statuses[statuses.indexOf(task.status) + step];
    return !!status && canWrite.value && changeStatus(targets(), status);
  }
  function upOrDown(step: number): unknown {
    const [task, lane] = [focusedTask(), currentLane()];
    if (!task || !lane || !canWrite.value || isClosed(task.status)) return false;
    const column = tasksIn(lane).flatMap((card) => shownTasks.get(card) ?? []);
    const moving = selected.value.has(task.task_id) ? targets().filter(({ status }) => status === task.status) : [task];
    const moves = ({ task_id }: Item): boolean => moving.some((own) => own.task_id === task_id);
    const other = column[step < 0 ? column.findIndex(moves) - 1 : column.findLastIndex(moves) + 1];
    return !!other && changeStatus(moving, task.status, { other, side: step < 0 ? "before" : "after" });
  }
  useKeys({
    "shift+ArrowLeft": () => sideways(-1),
    "shift+ArrowRight": () => sideways(1),
    "shift+ArrowUp": () => upOrDown(-1),
    "shift+ArrowDown": () => upOrDown(1),
  });
}

export function Board({ filter }: { filter: Filter }): JSX.Element | null {
  const statuses = filter.status ?? USUAL_STATUSES;
  const input = { ...filter, status: statuses, recent: true, limit: fetchedRows(CARD_HEIGHT) };
  const { data, error, revision } = useQuery("tasks.board", input, { keep: true });
  // Only agents put work in that column, so it is hidden while it is empty.
  const columns = data?.columns.filter(({ status, total }) => status !== "failed" || total > 0 || filter.status) ?? [];
  const board = useRef<HTMLDivElement>(null);
  useMoveKeys(columns.map(({ status }) => status));
  if (error?.code === "USAGE" || !data) return <Problem error={error} />;
  if (data.columns.every(({ total }) => total === 0)) return <NoTasks filter={filter} />;
  return (
    <>
      {isNarrow.value && <ColumnTabs board={board} columns={columns} />}
      <div ref={board} class="board">
        {columns.map((column) => (
          <Column key={column.status} status={column.status} filter={filter} start={{ ...column, revision }} />
        ))}
      </div>
    </>
  );
}
