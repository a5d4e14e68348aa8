import type { RelatedTask } from "@openmates/sdk";
import { CalendarClock, CalendarDays, Gauge, Milestone, Plus, Tag, X } from "lucide-preact";
import type { ComponentChildren, JSX } from "preact";
import type { OutputOf } from "../data/connection.ts";
import { canWrite } from "../data/projects.ts";
import { act } from "../data/query.ts";
import {
  edit,
  setAssignee,
  setDue,
  setEstimate,
  setMilestone,
  setPriority,
  setStatus,
  type TaskAction,
  toggleLabel,
} from "../tasks/commands.tsx";
import { pickTask, pickWhen } from "../tasks/pickers.tsx";
import { dayAndTime } from "../ui/format.ts";
import { Avatar, Label, PriorityIcon, StatusIcon } from "../ui/marks.tsx";
import { Button, IconButton, Section, Time } from "../ui/parts.tsx";
import { dueOf, idsOf, nameOf, PRIORITY_NAMES, STATUS_NAMES } from "../ui/vocabulary.ts";
import { Code } from "./code.tsx";
import { Related } from "./related.tsx";
import { Thread } from "./thread.tsx";

export type ShownTask = OutputOf<"tasks.show">;
type Of = { task: ShownTask };

const setStart: TaskAction = async (tasks, anchor) => {
  const startAt = await pickWhen(anchor, "Start time");
  if (startAt) await edit(tasks, { startAt });
};

const setParent: TaskAction = async (tasks, anchor) => {
  const parent = await pickTask(anchor, "Make it a subtask of", idsOf(tasks));
  if (parent) await edit(tasks, { parent: parent.task_id });
};

const addDependency: TaskAction = async (tasks, anchor) => {
  const except = tasks.flatMap(({ task_id, depends_on }) => [task_id, ...depends_on]);
  const target = await pickTask(anchor, "Wait for", except);
  if (target) await act("tasks.dependencies.add", { id: idsOf(tasks), target: target.task_id });
};

function Property(props: Of & { name: string; change: TaskAction; children: ComponentChildren }): JSX.Element {
  const { task, name, change, children } = props;
  if (!canWrite.value) {
    return (
      <p class="button ghost property">
        <span class="muted">{name}</span> <span class="row wrap">{children}</span>
      </p>
    );
  }
  return (
    <Button class="ghost property" onClick={(at) => change([task], at.lastElementChild)}>
      <span class="muted">{name}</span> <span class="row wrap">{children}</span>
    </Button>
  );
}

interface RelationProps extends Of {
  title: string;
  tasks: RelatedTask[];
  add?: [label: string, run: TaskAction];
  remove?(other: RelatedTask): Promise<unknown>;
}

function Relation({ task, title, tasks, add, remove }: RelationProps): JSX.Element | null {
  const adding = canWrite.value && add;
  if (tasks.length === 0 && !adding) return null;
  const button = adding && <IconButton icon={Plus} label={adding[0]} onClick={(at) => adding[1]([task], at)} />;
  return (
    <Section title={title} actions={button}>
      {tasks.map((other) => (
        <div key={other.task_id} class="row">
          <Related task={other} />
          {canWrite.value && remove && (
            <IconButton
              icon={X}
              class="on-hover"
              label={`Remove ${nameOf(other)} from ${title}`}
              onClick={() => remove(other)}
            />
          )}
        </div>
      ))}
    </Section>
  );
}

export function Properties({ task }: Of): JSX.Element {
  const { task_id: id, related = [], labels } = task;
  const due = dueOf(task);
  const among = (...ids: (string | null)[]): RelatedTask[] => related.filter(({ task_id }) => ids.includes(task_id));
  return (
    <aside class="properties" aria-label="Properties">
      <div>
        <Property task={task} name="Status" change={setStatus}>
          <StatusIcon status={task.status} /> {STATUS_NAMES[task.status]}
        </Property>
        <Property task={task} name="Priority" change={setPriority}>
          <PriorityIcon priority={task.priority} /> {PRIORITY_NAMES[task.priority]}
        </Property>
        <Property task={task} name="Assignee" change={setAssignee}>
          <Avatar name={task.assignee_name} ai={task.assignee_type !== "user"} />{" "}
          {task.assignee_name ?? <span class="muted">Unassigned</span>}
        </Property>
        <Property task={task} name="Labels" change={toggleLabel}>
          {labels.length > 0 ? (
            labels.map((label) => <Label key={label} label={label} />)
          ) : (
            <span class="row muted">
              <Tag /> None
            </span>
          )}
        </Property>
        <Property task={task} name="Milestone" change={setMilestone}>
          <span class={`row ${task.milestone ? "" : "muted"}`}>
            <Milestone /> <span class="clip">{task.milestone ?? "None"}</span>
          </span>
        </Property>
        <Property task={task} name="Estimate" change={setEstimate}>
          <span class={`row ${task.estimate === null ? "muted" : ""}`}>
            <Gauge /> {task.estimate ?? "None"}
          </span>
        </Property>
        <Property task={task} name="Due" change={setDue}>
          <span class={`row ${due?.late ? "late" : due ? "" : "muted"}`}>
            <CalendarDays /> {due?.text ?? "None"}
          </span>
        </Property>
        <Property task={task} name="Starts" change={setStart}>
          <span class={`row ${task.start_at ? "" : "muted"}`}>
            <CalendarClock /> {task.start_at ? dayAndTime(task.start_at) : "Any time"}
          </span>
        </Property>
        <label class="button ghost property" title="Offer it to any free runner">
          <span class="muted">Auto-claim</span>
          <input
            type="checkbox"
            class="switch"
            checked={task.auto_claim}
            disabled={!canWrite.value}
            onChange={() => edit([task], { autoClaim: !task.auto_claim })}
          />
        </label>
      </div>
      <Code task={task} />
      <Relation
        task={task}
        title="Parent"
        tasks={among(task.parent_id)}
        add={["Set the parent", setParent]}
        remove={() => edit([task], { parent: null })}
      />
      <Relation
        task={task}
        title="Waits for"
        tasks={among(...task.depends_on)}
        add={["Add a dependency", addDependency]}
        remove={({ task_id: target }) => act("tasks.dependencies.remove", { id, target })}
      />
      <Relation task={task} title="Holds up" tasks={task.dependants ?? []} />
      <Relation
        task={task}
        title="Found during"
        tasks={among(task.discovered_from)}
        remove={() => edit([task], { discoveredFrom: null })}
      />
      <Thread task={task} />
      <p class="muted dates">
        Created <Time at={task.created_at} /> · updated <Time at={task.updated_at} />
      </p>
    </aside>
  );
}
