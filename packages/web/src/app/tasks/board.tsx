import { isClosed, type Status } from "@openmates/protocol/vocabulary";
import type { TaskList } from "@openmates/sdk";
import { signal } from "@preact/signals";
import { Plus } from "lucide-preact";
import type { JSX } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { useKeys } from "../ui/keys.ts";
import { StatusIcon } from "../ui/marks.tsx";
import { IconButton, Problem } from "../ui/parts.tsx";
import { type Item, STATUS_NAMES, USUAL_STATUSES } from "../ui/vocabulary.ts";
import { fetchedRows, useWindow } from "../ui/window.ts";
import { TaskCard } from "./card.tsx";
import { changeStatus, pendingChanges } from "./change-status.tsx";
import { newTask } from "./create.tsx";
import { NoTasks } from "./empty.tsx";
import type { Filter } from "./filters.tsx";
import { neighbour } from "./focus.ts";
import { clearSelection, focusedTask, selected, shownTasks, targets } from "./selection.ts";

/** A card with the gap under it. */
export const CARD_HEIGHT = 116;
/** A new task cannot be created in these columns. */
const NOT_FOR_NEW: Status[] = ["blocked", "awaiting_approval", "failed", "done", "cancelled"];

const dragged = signal<Item[]>([]);

type Slice = TaskList & { revision?: number };

/** A column's tasks, with the changes of status that the last answer does not include yet. */
function withPendingChanges(status: Status, slice: Slice, atTop: boolean): [Item[], number] {
  const { tasks, total = 0, revision = 0 } = slice;
  const ahead = pendingChanges.value.filter(({ savedAt }) => savedAt === undefined || revision < savedAt);
  const leaving = new Set(ahead.filter(({ task }) => task.status !== status).map(({ task }) => task.task_id));
  const staying = tasks.filter(({ task_id }) => !leaving.has(task_id));
  const arriving = ahead
    .map(({ task }) => task)
    .filter((task) => atTop && task.status === status && !tasks.some(({ task_id }) => task_id === task.task_id));
  return [[...arriving, ...staying], total + arriving.length + staying.length - tasks.length];
}

/** Priority sorts first, so a task that is put beside another takes its priority. */
async function putBeside(task: Item, other: Item, side: "before" | "after"): Promise<void> {
  if (task.task_id === other.task_id || isClosed(task.status)) return;
  const id = task.task_id;
  if (task.priority !== other.priority && !(await act("tasks.edit", { id, priority: other.priority }))) return;
  await act("tasks.reorder", { id, [side]: other.task_id });
}

function drop(status: Status, event: DragEvent): unknown {
  const tasks = dragged.value;
  const card = (event.target as Element).closest("[data-task]");
  const [task, other] = [tasks[0], card && shownTasks.get(card)];
  dragged.value = [];
  if (tasks.length > 1 || task?.status !== status) return changeStatus(tasks, status).finally(clearSelection);
  if (!card || !other) return;
  const { top, height } = card.getBoundingClientRect();
  return putBeside(task, other, event.clientY < top + height / 2 ? "before" : "after");
}

function Column({ status, filter, start }: { status: Status; filter: Filter; start: Slice }): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const [over, setOver] = useState(false);
  const { first, last, offset, limit } = useWindow(scroller, CARD_HEIGHT, status);
  const sort = isClosed(status) ? "updated" : undefined;
  const input = offset > 0 ? { ...filter, status, sort, offset, limit, total: true } : null;
  const own = useQuery("tasks.list", input, { keep: true });
  const slice = own.data ? { ...own.data, revision: own.revision } : start;
  const base = (own.data && own.input?.offset) || 0;
  const [tasks, total] = withPendingChanges(status, slice, base === 0);
  const from = Math.max(first, base);
  // A change of filter draws the board once before its answer comes, and the cards need not be drawn for that.
  const cards = useMemo(
    () =>
      tasks
        .slice(from - base, Math.max(0, last - base))
        .map((task) => (
          <TaskCard
            key={task.task_id}
            task={task}
            draggable={canWrite.value}
            onDragStart={() => (dragged.value = selected.value.has(task.task_id) ? targets() : [task])}
            onDragEnd={() => (dragged.value = [])}
          />
        )),
    [slice.tasks, pendingChanges.value, from, last, canWrite.value],
  );
  const name = STATUS_NAMES[status];
  return (
    <section
      class={`lane ${over && dragged.value.length > 0 ? "over" : ""} ${total === 0 ? "vacant" : ""}`}
      aria-label={name}
      data-lane={status}
      onDragOver={(event) => {
        if (dragged.value.length === 0) return;
        event.preventDefault();
        setOver(true);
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
        </div>
      </div>
    </section>
  );
}

function useMoveKeys(statuses: Status[]): void {
  function sideways(step: number): unknown {
    const task = focusedTask();
    const status = task && statuses[statuses.indexOf(task.status) + step];
    return !!status && canWrite.value && changeStatus(targets(), status).finally(clearSelection);
  }
  function upOrDown(step: number): unknown {
    const [task, card] = [focusedTask(), neighbour(step)];
    const other = card && shownTasks.get(card);
    return !!task && !!other && canWrite.value && putBeside(task, other, step < 0 ? "before" : "after");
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
  useMoveKeys(columns.map(({ status }) => status));
  if (error?.code === "USAGE" || !data) return <Problem error={error} />;
  if (data.columns.every(({ total }) => total === 0)) return <NoTasks filter={filter} />;
  return (
    <div class="board">
      {columns.map((column) => (
        <Column key={column.status} status={column.status} filter={filter} start={{ ...column, revision }} />
      ))}
    </div>
  );
}
