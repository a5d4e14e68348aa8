import { ArrowDown, ArrowUp } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { useQuery } from "../data/query.ts";
import { params, setParams } from "../data/route.ts";
import { isTouch } from "../phone/screen.ts";
import { counted } from "../ui/format.ts";
import { Chips, Holder, PriorityIcon, StatusIcon } from "../ui/marks.tsx";
import { Problem, Time } from "../ui/parts.tsx";
import { dueOf, type Item, nameOf, PRIORITY_NAMES, STATUS_NAMES } from "../ui/vocabulary.ts";
import { useWindow } from "../ui/window.ts";
import { TaskLink } from "./card.tsx";
import { ChipRow } from "./chip-row.tsx";
import { NoTasks } from "./empty.tsx";
import type { Filter } from "./filters.tsx";
import { useLane } from "./lanes.ts";

const ROW_HEIGHT = 40;
const TOUCH_ROW_HEIGHT = 44;
const COLUMNS = { id: "ID", title: "Title", status: "Status", priority: "Priority", due: "Due", updated: "Updated" };

function Row({ task }: { task: Item }): JSX.Element {
  const due = dueOf(task);
  return (
    <TaskLink task={task} class="list-row">
      <span class="task-id">{nameOf(task)}</span>
      <span class="row">
        <span class="clip list-title" dir="auto">
          {task.title}
        </span>
        <ChipRow>
          <Chips task={{ ...task, due_at: null, due_date: null }} />
        </ChipRow>
      </span>
      <span class="row">
        <StatusIcon status={task.status} /> <span class="clip">{STATUS_NAMES[task.status]}</span>
      </span>
      <span class="row muted">
        <PriorityIcon priority={task.priority} /> {task.priority > 0 && PRIORITY_NAMES[task.priority]}
      </span>
      <span class={`clip ${due?.late ? "late" : "muted"}`}>{due?.text}</span>
      <Time at={task.updated_at} />
      <Holder task={task} />
    </TaskLink>
  );
}

function Heading({ name, title, sort, reverse }: { name: string; title: string; sort: string; reverse: boolean }) {
  const Arrow = reverse ? ArrowUp : ArrowDown;
  return (
    <button
      type="button"
      class="row"
      aria-label={`Sort by ${title}${sort === name && reverse ? ", reversed" : ""}`}
      aria-pressed={sort === name}
      onClick={() => setParams({ sort: name, reverse: sort === name && !reverse ? "1" : "" })}
    >
      {title} {sort === name && <Arrow />}
    </button>
  );
}

export function List({ filter }: { filter: Filter }): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const rowHeight = isTouch.value ? TOUCH_ROW_HEIGHT : ROW_HEIGHT;
  const { first, last, offset, limit } = useWindow(scroller, rowHeight, "list");
  const order = { sort: params.value.get("sort") ?? "priority", reverse: params.value.has("reverse") };
  const query = { ...filter, ...order, all: filter.all || !!filter.search };
  useLane(scroller, query);
  const wanted = { ...query, offset, limit, total: true };
  const { data, error, input } = useQuery("tasks.list", wanted, { keep: true });
  const { tasks = [], total = 0 } = data ?? {};
  const base = input?.offset ?? 0;
  const from = Math.max(first, base);
  return (
    <div class="list">
      <div class="list-row list-head">
        {Object.entries(COLUMNS).map(([name, title]) => (
          <Heading key={name} name={name} title={title} {...order} />
        ))}
      </div>
      <Problem error={error} />
      <div ref={scroller} class="list-body" data-lane="list">
        <div style={{ height: `${total * rowHeight}px`, paddingTop: `${Math.min(from, total) * rowHeight}px` }}>
          {tasks.slice(from - base, Math.max(0, last - base)).map((task) => (
            <Row key={task.task_id} task={task} />
          ))}
        </div>
        {data && total === 0 && <NoTasks filter={filter} />}
      </div>
      <p class="list-foot muted">{counted(total, "task")}</p>
    </div>
  );
}
