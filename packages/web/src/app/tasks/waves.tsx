import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { OutputOf } from "../data/connection.ts";
import { useQuery } from "../data/query.ts";
import { counted } from "../ui/format.ts";
import { Callout, More, Problem } from "../ui/parts.tsx";
import { type Item, nameOf } from "../ui/vocabulary.ts";
import { CARD_HEIGHT } from "./board.tsx";
import { TaskCard } from "./card.tsx";
import { NoTasks } from "./empty.tsx";
import type { Filter } from "./filters.tsx";

const CARD_WIDTH = 240;
const GAP = 64;
const HEAD_HEIGHT = 44;
const FIRST_SHOWN = 40;

interface Lane {
  title: string;
  note: string;
  tasks: Item[];
}

type Place = { x: number; y: number };
type Places = Map<string, Place>;

/** Tasks that others wait for come first, and each stands near what it waits for, which keeps the lines short. */
function arrange({ waves, stuck }: OutputOf<"tasks.waves">): { lanes: Lane[]; places: Places } {
  const groups = waves.map(({ wave, tasks, total = 0 }) => ({ title: `Wave ${wave}`, tasks, total }));
  if (stuck.length > 0) groups.push({ title: "Stuck in a cycle", tasks: stuck, total: stuck.length });
  const awaited = new Set(groups.flatMap(({ tasks }) => tasks.flatMap((task) => task.depends_on)));
  const places: Places = new Map();
  const rank = ({ task_id, depends_on }: Item): number => {
    const heights = depends_on.flatMap((id) => places.get(id)?.y ?? []);
    if (heights.length > 0) return heights.reduce((sum, y) => sum + y) / heights.length;
    return Number.MAX_SAFE_INTEGER - Number(awaited.has(task_id));
  };
  const lanes = groups.map(({ title, tasks: all, total }, column) => {
    const tasks = all.toSorted((a, b) => rank(a) - rank(b));
    for (const [row, { task_id }] of tasks.entries()) {
      places.set(task_id, { x: column * (CARD_WIDTH + GAP), y: HEAD_HEIGHT + (row + 0.5) * CARD_HEIGHT - 4 });
    }
    return { title, tasks, note: `${tasks.length < total ? `${tasks.length} of ` : ""}${counted(total, "task")}` };
  });
  return { lanes, places };
}

/** A line that skips a wave runs between two rows of cards, so that it cannot seem to end at one of them. */
function pathBetween(from: Place, to: Place): string {
  const [start, end] = [from.x + CARD_WIDTH, to.x - 3];
  const bend = (x: number, fromY: number, toY: number, toX: number): string =>
    `C${x + GAP / 2} ${fromY} ${x + GAP / 2} ${toY} ${toX} ${toY}`;
  const gutter = to.y + CARD_HEIGHT / 2;
  const way =
    end - start <= GAP
      ? bend(start, from.y, to.y, end)
      : `${bend(start, from.y, gutter, start + GAP)}H${to.x - GAP}${bend(to.x - GAP, gutter, to.y, end)}`;
  return `M${start} ${from.y}${way}m-5 -4l5 4l-5 4`;
}

function Edges({ lanes, places, lit }: { lanes: Lane[]; places: Places; lit?: string }): JSX.Element {
  const edges = lanes
    .flatMap(({ tasks }) => tasks)
    .flatMap(({ task_id, depends_on, parent_id }) => [
      ...depends_on.map((id) => ({ ends: [id, task_id], kind: "needs" })),
      { ends: [task_id, parent_id ?? ""], kind: "part" },
    ]);
  return (
    <svg class="edges" aria-hidden="true">
      {edges.map(({ ends, kind }) => {
        const [from, to] = ends.map((id) => places.get(id));
        const name = `${kind} ${lit && ends.includes(lit) ? "lit" : ""}`;
        return from && to && <path key={`${kind} ${ends}`} d={pathBetween(from, to)} class={name} />;
      })}
    </svg>
  );
}

export function Waves({ filter: { search, status, all, ...filter } }: { filter: Filter }): JSX.Element {
  const [limit, setLimit] = useState(FIRST_SHOWN);
  const { data, error } = useQuery("tasks.waves", { ...filter, limit }, { keep: true, lazy: true });
  const [lit, setLit] = useState<string>();
  const plan = useMemo(() => data && arrange(data), [data]);
  if (!data || !plan) return <Problem error={error} />;
  if (plan.lanes.length === 0) return <NoTasks filter={filter} />;
  return (
    <div class="scroller waves-page">
      <p class="row muted">
        Each wave waits only for those before it, so the tasks in one can be worked on at the same time. Dashed lines
        lead from subtasks to their parents.
        <More when={(data.total ?? 0) > plan.places.size} class="small" onClick={() => setLimit(limit * 2)} />
      </p>
      {data.cycles.map((cycle) => (
        <Callout key={cycle[0]?.task_id} tone="warn">
          These wait for each other: {cycle.map(nameOf).join(" → ")}. Remove one dependency to free them.
        </Callout>
      ))}
      <div class="waves" style={{ gap: `${GAP}px`, gridAutoColumns: `${CARD_WIDTH}px` }}>
        <Edges {...plan} lit={lit} />
        {plan.lanes.map(({ title, note, tasks }) => (
          <section key={title} aria-label={title} data-lane={title}>
            <header style={{ height: `${HEAD_HEIGHT}px` }}>
              <h2>{title}</h2> <span class="muted">{note}</span>
            </header>
            {tasks.map((task) => (
              <TaskCard
                key={task.task_id}
                task={task}
                showStatus
                onPointerEnter={() => setLit(task.task_id)}
                onFocus={() => setLit(task.task_id)}
              />
            ))}
          </section>
        ))}
      </div>
    </div>
  );
}
