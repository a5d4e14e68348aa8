import type { ProjectInfo, RelatedTask } from "@openmates/sdk";
import type { ComponentChildren, JSX } from "preact";
import { screenFor } from "../data/advice.ts";
import { mayWriteIn } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { RunRow } from "../runs/row.tsx";
import { RUN_POLL_MS } from "../runs/watched.ts";
import { Named } from "../ui/entry.tsx";
import { Holder } from "../ui/marks.tsx";
import { Message } from "../ui/message.tsx";
import { Button, Time } from "../ui/parts.tsx";
import { nameOf, taskPath } from "../ui/vocabulary.ts";

const MOST_ROWS = 5;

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

/** One project's open runs, and then what people and their own agents have started. */
export function Running({ info: { project_id: project } }: { info: ProjectInfo }): JSX.Element {
  const { runs = [] } = useQuery("runs.list", { project, open: true }, { every: RUN_POLL_MS, lazy: true }).data ?? {};
  const started = useQuery("tasks.list", { project, status: "in_progress", limit: MOST_ROWS }, { lazy: true }).data;
  return (
    <>
      {runs.map((run) => (
        <RunRow key={run.run_id} run={run} project={project} />
      ))}
      {started?.tasks
        .filter((task) => !runs.some((run) => run.task_id === task.task_id))
        .map((task) => (
          <TaskRow
            key={task.task_id}
            task={task}
            project={project}
            note={task.claimed_by ?? task.assignee_name ?? "Unassigned"}
            before={<Holder task={task} />}
          >
            <Time at={task.updated_at} />
          </TaskRow>
        ))}
    </>
  );
}

/** One project's ready work that neither a runner nor a person is going to start. */
export function Unattended({ info }: { info: ProjectInfo }): JSX.Element[] {
  const { project_id: project } = info;
  const { unattended = [] } = useQuery("runner.status", { project }, { lazy: true }).data ?? {};
  const unassigned = { project, assign: "unassigned", autoClaim: false, limit: MOST_ROWS };
  const { tasks: ready = [] } = useQuery("tasks.ready", unassigned, { lazy: true }).data ?? {};
  const { runs = [] } = useQuery("runs.list", { project, open: true }, { lazy: true }).data ?? {};
  const others = ready.filter((task) => ![...unattended, ...runs].some(({ task_id }) => task_id === task.task_id));
  const rows = [
    ...unattended,
    ...others.map((task) => ({ ...task, reason: "Ready to start, and assigned to nobody.", next: null })),
  ];
  // Each row is a link already, so it shows only a step that must be typed.
  return rows.slice(0, MOST_ROWS).map(({ reason, next, ...task }) => (
    <TaskRow
      key={task.task_id}
      task={task}
      project={project}
      note={<Message text={reason} next={next && screenFor(next) ? null : next} />}
    >
      {mayWriteIn(info) && <Remedy project={project} id={task.task_id} />}
    </TaskRow>
  ));
}

function Remedy(at: { project: string; id: string }): JSX.Element | null {
  const task = useQuery("tasks.show", at, { lazy: true }).data;
  if (task?.assignee_identity === "openmates") {
    return (
      <Button class="small" label={`Start ${nameOf(task)}`} onClick={() => act("tasks.start", at)}>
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
