import {
  AI_NAMES,
  type AiIdentity,
  displayId,
  displayLike,
  isClosed,
  PLAIN_FIELDS,
  type PlainField,
  type RelatedTask,
  type Status,
  type SubtaskProgress,
  type Task,
  type TaskDetails,
  type TaskListItem,
} from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import type { Colour } from "../terminal/output.ts";
import type { Column } from "../terminal/table.ts";
import { block, details, line, localDay, localTime, paragraphs } from "../terminal/text.ts";

export const STATUS_COLOURS: Record<Status, Colour | undefined> = {
  backlog: "dim",
  todo: undefined,
  in_progress: "blue",
  blocked: "yellow",
  awaiting_approval: "magenta",
  done: "green",
  cancelled: "dim",
  failed: "red",
};

/** What to type to name a task. One that waits in the outbox has no number yet. */
export function idOf(task: Pick<RelatedTask, "task_id" | "short_id" | "display_id">): string {
  return displayId(task) ?? task.task_id.slice(0, 8);
}

function dueOf({ due_at, due_date }: TaskListItem): string | null {
  return due_at === null ? due_date : localTime(due_at);
}

function isOverdue({ due_at, due_date, status }: TaskListItem): boolean {
  const now = Date.now() / 1000;
  return !isClosed(status) && (due_at === null ? due_date !== null && due_date < localDay(now) : due_at < now);
}

/** The open dependencies. */
export const waitingOn = (task: TaskListItem): string[] => task.waiting_on.map((id) => displayLike(task, id));

function waitsOn(task: TaskListItem): string | null {
  if (task.waiting_on.length === 0 || isClosed(task.status)) return null;
  const ids = waitingOn(task);
  return ids.length > 2 ? `${ids[0]} +${ids.length - 1}` : ids.join(", ");
}

export const TASK_COLUMNS: Column<TaskListItem>[] = [
  { heading: "PROJECT", text: (task) => task.project, least: 8 },
  { heading: "ID", text: idOf, colour: () => "cyan" },
  {
    heading: "STATUS",
    text: (task) => task.status + (task.pending ? " (queued)" : task.quiet_since ? " (quiet)" : ""),
    colour: (task) => STATUS_COLOURS[task.status],
  },
  {
    heading: "PRIORITY",
    text: (task) => (task.priority ? task.priority_level : null),
    colour: (task) => (task.priority === 4 ? "red" : task.priority === 3 ? "yellow" : undefined),
    least: 0,
  },
  { heading: "DUE", text: dueOf, colour: (task) => (isOverdue(task) ? "red" : undefined) },
  { heading: "ASSIGNEE", text: (task) => task.assignee_name, least: 0 },
  { heading: "SUBTASKS", text: ({ subtask_progress: own }) => own && `${own.closed}/${own.total}` },
  { heading: "WAITS ON", text: waitsOn, colour: () => "yellow", least: 0 },
  { heading: "MILESTONE", text: (task) => task.milestone, least: 0 },
  { heading: "ESTIMATE", text: (task) => task.estimate?.toString(), least: 0 },
  { heading: "LABELS", text: (task) => task.labels.join(", "), colour: () => "dim", least: 0 },
  { heading: "TITLE", text: (task) => task.title, least: 30 },
];

export const TRASH_COLUMNS: Column<TaskListItem>[] = [
  ...TASK_COLUMNS.slice(0, 3),
  { heading: "DELETED", text: (task) => localTime(task.deleted_at as number) },
  { heading: "BY", text: (task) => task.deleted_by, least: 0 },
  ...TASK_COLUMNS.slice(-2),
];

export function taskLine(task: RelatedTask, { out }: Cli): string {
  return `${out.paint("cyan", idOf(task))}  ${out.paint(STATUS_COLOURS[task.status], task.status)}  ${line(task.title)}`;
}

export function taskSection(heading: string, tasks: RelatedTask[] | undefined, cli: Cli, whenEmpty?: string): string[] {
  if (!tasks?.length) return whenEmpty ? [whenEmpty] : [];
  return [heading, ...tasks.map((task) => `  ${taskLine(task, cli)}`)];
}

export function progressText({ closed, total }: SubtaskProgress): string {
  return `${closed} of ${total} closed`;
}

export function cycleLine(cycle: RelatedTask[]): string {
  return `These wait for each other, so none can start until a link is removed: ${[...cycle, ...cycle.slice(0, 1)].map(idOf).join(" → ")}`;
}

export function criteriaLines(criteria: Task["criteria"]): string[] {
  return criteria.map(({ text, done }, index) => `  ${index + 1}. [${done ? "x" : " "}] ${line(text)}`);
}

type Rejection = NonNullable<TaskDetails["rejection"]>;

export function rejectionText({ author, created_at, message }: Rejection, { out }: Cli): string {
  const heading = out.paint("yellow", `Sent back by ${line(author)}, ${localTime(created_at)}`);
  return message === null ? heading : `${heading}\n${block(message.trimEnd(), "  ")}`;
}

const MERGE_REMARKS = { unmerged: "not merged", pending: "merge pending", failed: "merge failed" };

function remarks({ pending, merge_status }: TaskListItem, gap: string): string {
  return [pending && "queued", merge_status && MERGE_REMARKS[merge_status]]
    .map((remark) => (remark ? `${gap}(${remark})` : ""))
    .join("");
}

/** One line for each task that a command changed, as it now stands, and then what closing them did to others. */
export function changedTasks(output: Task | Task[], cli: Cli): string {
  const tasks = [output].flat();
  const others = (field: "unblocked" | "open_subtasks"): RelatedTask[] => [
    ...new Map(tasks.flatMap((task) => task[field] ?? []).map((other) => [other.task_id, other])).values(),
  ];
  return [
    ...tasks.map((task) => taskLine(task, cli) + remarks(task, "  ")),
    ...taskSection("Unblocked", others("unblocked"), cli),
    ...taskSection("Subtasks that stay open", others("open_subtasks"), cli),
  ].join("\n");
}

/** A row for each field that needs no wording of its own. */
function plainRows(task: Task): Record<PlainField["key"], [string, string | false]> {
  const rows = PLAIN_FIELDS.map(({ key, name, heading, format }) => {
    const value = task[name];
    if (value === null || typeof value === "boolean") return [key, [heading, !!value && "yes"]];
    return [key, [heading, format === "time" ? localTime(Number(value)) : line(String(value))]];
  });
  return Object.fromEntries(rows);
}

/** What the tracker that a task came from said of it. */
function importedDetails(facts: NonNullable<Task["imported"]>): string {
  const time = (seconds: number | null) => seconds !== null && localTime(seconds);
  const fields = details([
    ["  Id", line(facts.id ?? "")],
    ["  Author", line(facts.author ?? "")],
    ["  Assignee", line(facts.assignee ?? "")],
    ["  Created", time(facts.created_at)],
    ["  Updated", time(facts.updated_at)],
    ["  Closed", time(facts.closed_at)],
    ...Object.entries(facts.extras).map(([name, value]): [string, string] => [
      `  ${line(name)}`,
      line(typeof value === "string" ? value : JSON.stringify(value)),
    ]),
  ]);
  return `Imported from ${line(facts.source)}\n${fields}`.trimEnd();
}

export function taskDetails(task: TaskDetails, cli: Cli): string {
  const { out } = cli;
  const related = (ids: (string | null)[]): string =>
    (task.related ?? [])
      .filter(({ task_id }) => ids.includes(task_id))
      .map((other) => taskLine(other, cli))
      .join("\n");
  const chat = task.external_chat;
  const agent =
    chat && (Object.hasOwn(AI_NAMES, chat.provider) ? AI_NAMES[chat.provider as AiIdentity] : chat.provider);
  const { autoClaim, startAt, estimate, ...others } = plainRows(task);
  const fields = details([
    ["Status", out.paint(STATUS_COLOURS[task.status], task.status) + remarks(task, " ")],
    ["Blocked", task.blocked_reason_code && `${block(task.blocked_reason ?? "")} (${line(task.blocked_reason_code)})`],
    ["Assignee", line(task.assignee_name ?? "unassigned")],
    ["Reviewer", task.reviewer && line(task.reviewer)],
    ["Claimed by", task.claimed_by && line(task.claimed_by)],
    ["Quiet since", task.quiet_since !== undefined && out.paint("yellow", localTime(task.quiet_since))],
    autoClaim,
    ["Priority", task.priority > 0 && task.priority_level],
    ["Labels", line(task.labels.join(", "))],
    ["Due", out.paint(isOverdue(task) ? "red" : undefined, dueOf(task) ?? "")],
    startAt,
    ["Milestone", line(task.milestone ?? "")],
    estimate,
    ["Parent", related([task.parent_id])],
    ["Depends on", related(task.depends_on)],
    ["Needed by", task.dependants?.map((other) => taskLine(other, cli)).join("\n")],
    ["Found during", related([task.discovered_from])],
    ["Thread", chat && line(`${agent} ${chat.id}${chat.title ? ` (${chat.title})` : ""}`)],
    ...Object.values(others),
    ["Created", localTime(task.created_at)],
    ["Updated", `${localTime(task.updated_at)} (version ${task.version})`],
    ["UUID", task.task_id],
  ]);
  const criteria = criteriaLines(task.criteria);
  const { unreadable } = task;
  return paragraphs(
    `${out.paint("cyan", idOf(task))}  ${out.paint("bold", line(task.title))}`,
    task.rejection && rejectionText(task.rejection, cli),
    task.cycle && cycleLine(task.cycle),
    unreadable &&
      `Version ${unreadable.version}, by ${line(unreadable.author)}, cannot be read. This is the last one that can.`,
    fields,
    task.description && block(task.description.trimEnd(), "  "),
    criteria.length > 0 && `Acceptance criteria\n${criteria.join("\n")}`,
    task.progress && taskSection(`Subtasks (${progressText(task.progress)})`, task.subtasks, cli).join("\n"),
    task.imported && importedDetails(task.imported),
  );
}
