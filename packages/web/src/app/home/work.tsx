import type { ProjectInfo, RelatedTask } from "@openmates/sdk";
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { screenFor } from "../data/advice.ts";
import { can } from "../data/connection.ts";
import { mayWriteIn } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { refresh } from "../data/revision.ts";
import { resumeAssistant, useIdleAssistant, useOpenRuns } from "../runs/progress.tsx";
import { RunRow } from "../runs/row.tsx";
import { Named } from "../ui/entry.tsx";
import { Holder } from "../ui/marks.tsx";
import { Message } from "../ui/message.tsx";
import { Button, Time } from "../ui/parts.tsx";
import { nameOf, taskPath } from "../ui/vocabulary.ts";

const FIRST_ROWS = 5;
const GROWTH = 4;
/** Counting ready tasks means reading them, so past this many the count is a lower bound. */
const MOST_COUNTED = 100;

interface TaskRowProps {
  task: Pick<RelatedTask, "task_id" | "short_id" | "display_id" | "title">;
  project: string;
  note: ComponentChildren;
  before?: ComponentChildren;
  children?: ComponentChildren;
}

function TaskRow({ task, project, note, before, children }: TaskRowProps): JSX.Element {
  return (
    <li class="entry">
      {before}
      <a class="grow" href={taskPath(task, project)}>
        <Named id={nameOf(task)} title={task.title} />
        <span class="muted">{note}</span>
      </a>
      {children}
    </li>
  );
}

interface ListProps {
  info: ProjectInfo;
  /** Whether its rows name the project, because they stand among other projects'. */
  named: boolean;
}

type RestProps = ListProps & { total: number; shown: number; atLeast?: boolean; more(): void };

/** The last row of a project's list, if that was cut short. */
function Rest({ info, named, total, shown, atLeast, more }: RestProps): JSX.Element | null {
  if (total <= shown && !atLeast) return null;
  const left = total > shown ? `${(total - shown).toLocaleString()}${atLeast ? "+" : ""} more` : "More";
  return (
    <li>
      <button type="button" class="entry muted" onClick={more}>
        {named ? `${left} in ${info.name}` : left}
      </button>
    </li>
  );
}

/** One project's open runs, and then what people and their own agents have started. What has stalled is in the inbox. */
export function Running(props: ListProps): JSX.Element {
  const { project_id: project, name } = props.info;
  const [limit, setLimit] = useState(FIRST_ROWS);
  const runs = useOpenRuns(project) ?? [];
  const input = { project, status: "in_progress", limit: limit + runs.length, total: true };
  const { tasks = [], total = 0 } = useQuery("tasks.list", input, { lazy: true, keep: true }).data ?? {};
  const isIdle = useIdleAssistant(tasks, project);
  const others = tasks.filter((task) => !isIdle(task) && !runs.some((run) => run.task_id === task.task_id));
  const stalled = [...runs.filter((run) => run.interrupted), ...tasks.filter(isIdle)]
    .map(({ task_id }) => task_id)
    .join();
  // No entry in the log tells the inbox that a runner or OpenMates has gone, or is back.
  const known = useRef("");
  useEffect(() => {
    if (known.current !== stalled) refresh();
    known.current = stalled;
  }, [stalled]);
  const chip = props.named && <span class="chip">{name}</span>;
  return (
    <>
      {runs
        .filter((run) => !run.interrupted)
        .map((run) => (
          <RunRow key={run.run_id} run={run} project={project}>
            {chip}
          </RunRow>
        ))}
      {others.slice(0, limit).map((task) => (
        <TaskRow
          key={task.task_id}
          task={task}
          project={project}
          note={task.claimed_by ?? task.assignee_name ?? "Unassigned"}
          before={<Holder task={task} />}
        >
          {chip}
          <Time at={task.updated_at} />
        </TaskRow>
      ))}
      <Rest
        {...props}
        total={total - tasks.length + others.length}
        shown={Math.min(limit, others.length)}
        more={() => setLimit(limit * GROWTH)}
      />
    </>
  );
}

/** One project's ready work that neither a runner nor a person is going to start. */
export function Unattended(props: ListProps): JSX.Element {
  const { project_id: project, name } = props.info;
  const [limit, setLimit] = useState(FIRST_ROWS);
  const { unattended = [] } = useQuery("runner.status", { project }, { lazy: true }).data ?? {};
  const unassigned = { project, assign: "unassigned", autoClaim: false, limit: Math.max(limit, MOST_COUNTED) };
  const { tasks: ready = [], complete = true } =
    useQuery("tasks.ready", unassigned, { lazy: true, keep: true }).data ?? {};
  const runs = useOpenRuns(project) ?? [];
  const taken = new Set([...unattended, ...runs].map(({ task_id }) => task_id));
  const others = ready.filter(({ task_id }) => !taken.has(task_id));
  const rows = [
    ...unattended,
    ...others.map((task) => ({ ...task, reason: "Ready to start, and assigned to nobody.", next: null })),
  ];
  // Each row is a link already, so it shows only a step that must be typed.
  return (
    <>
      {rows.slice(0, limit).map(({ reason, next, ...task }) => (
        <TaskRow
          key={task.task_id}
          task={task}
          project={project}
          note={<Message text={reason} next={next && screenFor(next) ? null : next} />}
        >
          {props.named && <span class="chip">{name}</span>}
          {mayWriteIn(props.info) && <Remedy project={project} id={task.task_id} />}
        </TaskRow>
      ))}
      <Rest {...props} total={rows.length} shown={limit} atLeast={!complete} more={() => setLimit(limit * GROWTH)} />
    </>
  );
}

function Remedy(at: { project: string; id: string }): JSX.Element | null {
  const task = useQuery("tasks.show", at, { lazy: true }).data;
  if (task?.assignee_identity === "openmates") {
    if (!can("assistant.show")) return <span class="muted">Start it on a computer</span>;
    return (
      <Button class="small" label={`Start ${nameOf(task)}`} onClick={() => resumeAssistant(task, at.project)}>
        Start
      </Button>
    );
  }
  if (!task || task.auto_claim) return null;
  const offer = () => act("tasks.edit", { ...at, autoClaim: true });
  return (
    <Button class="small" label={`Turn on auto-claim for ${nameOf(task)}`} onClick={offer}>
      Turn on auto-claim
    </Button>
  );
}
