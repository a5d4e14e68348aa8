import type { Status } from "@openmates/protocol/vocabulary";
import type { RelatedTask } from "@openmates/sdk";
import { CalendarDays, Gauge, Milestone, Tag } from "lucide-preact";
import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { project } from "../data/projects.ts";
import { act } from "../data/query.ts";
import { navigate } from "../data/route.ts";
import { showDone } from "../data/toasts.ts";
import { isTouch } from "../phone/screen.ts";
import { sendToComputer } from "../runs/send.tsx";
import { AttachButtons, chosenFiles } from "../ui/chosen-files.tsx";
import { type Close, openDialog } from "../ui/dialog.tsx";
import { Submit, useSubmit } from "../ui/form.tsx";
import { Avatar, PriorityIcon, StatusIcon } from "../ui/marks.tsx";
import { useMentions } from "../ui/mentions.tsx";
import { Button, Initial } from "../ui/parts.tsx";
import { nameOf, PRIORITY_NAMES, STATUS_NAMES, taskPath } from "../ui/vocabulary.ts";
import { type ChosenMilestone, NO_MILESTONE, pickEstimate, pickMilestone } from "./milestone-pickers.tsx";
import { type Assignee, pickAssignee, pickLabel, pickPriority, pickStatus, pickWhen } from "./pickers.tsx";

interface Preset {
  status?: Status;
  parent?: RelatedTask;
  milestone?: ChosenMilestone;
}

interface Choices {
  status: Status;
  priority: number;
  assignee: Assignee;
  labels: string[];
  due: string;
  milestone: ChosenMilestone;
  estimate: string;
}

function ChoiceButtons({ choices, set }: { choices: Choices; set(change: Partial<Choices>): void }): JSX.Element {
  const { status, priority, assignee, labels, due, milestone, estimate } = choices;
  function choose<Key extends keyof Choices>(key: Key, pick: (at: Element) => Promise<Choices[Key] | undefined>) {
    return async (at: Element) => set({ [key]: (await pick(at)) ?? choices[key] });
  }
  async function toggleLabel(at: Element): Promise<void> {
    const label = await pickLabel(at, labels);
    if (label) set({ labels: labels.includes(label) ? labels.filter((own) => own !== label) : [...labels, label] });
  }
  return (
    <div class="row wrap">
      <Button class="small" onClick={choose("status", (at) => pickStatus(at, [status]))}>
        <StatusIcon status={status} /> {STATUS_NAMES[status]}
      </Button>
      <Button class="small" onClick={choose("priority", (at) => pickPriority(at, [priority]))}>
        <PriorityIcon priority={priority} /> {priority ? PRIORITY_NAMES[priority] : "Priority"}
      </Button>
      <Button class="small" onClick={choose("assignee", (at) => pickAssignee(at, assignee.name))}>
        <Avatar name={assignee.name} /> {assignee.name ?? "Assignee"}
      </Button>
      <Button class="small" icon={Tag} onClick={toggleLabel}>
        {labels.join(", ") || "Labels"}
      </Button>
      <Button class="small" icon={CalendarDays} onClick={choose("due", (at) => pickWhen(at, "Due date"))}>
        {due === "none" ? "Due date" : due}
      </Button>
      <Button
        class="small"
        icon={Milestone}
        onClick={choose("milestone", (at) => pickMilestone(at, "Milestone", milestone.id))}
      >
        <span class="clip">{milestone === NO_MILESTONE ? "Milestone" : milestone.name}</span>
      </Button>
      <Button class="small" icon={Gauge} onClick={choose("estimate", (at) => pickEstimate(at, Number(estimate)))}>
        {estimate === "none" ? "Estimate" : estimate}
      </Button>
    </div>
  );
}

function NewTask({
  status = "todo",
  parent,
  milestone = NO_MILESTONE,
  close,
}: Preset & { close: Close<never> }): JSX.Element {
  const under = parent ? ` ${parent.task_id}` : "";
  const title = draft(`new title${under}`);
  const description = draft(`new description${under}`);
  const mentions = useMentions(description.value, (text) => {
    description.value = text;
  });
  const chosen = chosenFiles(`new${under}`);
  const titleInput = useRef<HTMLInputElement>(null);
  const [more, setMore] = useState(false);
  const [sends, setSends] = useState(false);
  const assignee = { assign: "unassigned", name: null };
  const [choices, setChoices] = useState<Choices>({
    status,
    priority: 0,
    assignee,
    labels: [],
    due: "none",
    milestone,
    estimate: "none",
  });

  const [handlers, busy] = useSubmit(async () => {
    const { assignee, milestone, ...fields } = choices;
    const text = { title: title.value ?? "", description: description.value || undefined };
    const task = await act("tasks.create", {
      ...text,
      ...fields,
      assign: assignee.assign,
      milestone: milestone.id,
      parent: parent?.task_id,
    });
    if (!task) return;
    clearSent(title, text.title);
    clearSent(description, text.description ?? "");
    const path = taskPath(task);
    const done = task.short_id ? `Created ${nameOf(task)}.` : "Queued the task.";
    showDone(done, { label: "Open", run: () => navigate(path) });
    // The task is made, so files that fail must not wait here for the next one.
    if (!(await chosen.attach(task.task_id))) chosen.moveTo(task.task_id);
    if (more) titleInput.current?.focus();
    else close();
    if (sends) void sendToComputer([task]);
  });

  return (
    <form class="dialog-body new-task" {...handlers} {...chosen.handlers}>
      <h2 class="row">
        <Initial name={project.value?.name ?? ""} square />
        <span class="crumb clip">{project.value?.name}</span>
        {parent ? `New subtask of ${nameOf(parent)}` : "New task"}
      </h2>
      <input
        ref={titleInput}
        class="bare title"
        aria-label="Title"
        placeholder="What is to be done?"
        required
        {...bind(title)}
      />
      <textarea
        class="bare"
        aria-label="Description"
        placeholder="Add details, in Markdown…"
        {...bind(description)}
        {...mentions.props}
      />
      {mentions.list}
      {(chosen.files.length > 0 || isTouch.value) && (
        <div class="row wrap">
          {isTouch.value && <AttachButtons add={chosen.add} />}
          {chosen.buttons}
        </div>
      )}
      <ChoiceButtons choices={choices} set={(change) => setChoices((before) => ({ ...before, ...change }))} />
      {isTouch.value && (
        <label class="row">
          <input type="checkbox" checked={sends} onChange={() => setSends(!sends)} /> Then send it to a computer
        </label>
      )}
      <footer>
        <label class="row muted grow">
          <input type="checkbox" checked={more} onChange={() => setMore(!more)} /> Create more
        </label>
        <Button onClick={() => close()}>Cancel</Button>
        <Submit class="primary" busy={busy} label="Create task" />
      </footer>
    </form>
  );
}

export function newTask(preset: Preset = {}): Promise<unknown> {
  return openDialog<never>({ label: "New task", kind: "wide" }, (close) => <NewTask {...preset} close={close} />);
}
