import {
  AI_NAMES,
  type AiIdentity,
  isClosed,
  type RelatedTask,
  type Status,
  type Task,
  type TaskList,
  type TaskListItem,
} from "@openmates/host";
import type { Cli } from "../cli.ts";
import type { Colour } from "../terminal.ts";
import { importedDetails } from "./imported.ts";
import { type Column, table } from "./table.ts";
import { block, details, line, localDay, localTime } from "./text.ts";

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
export function idOf(task: Pick<RelatedTask, "task_id" | "short_id">): string {
  return task.short_id ?? task.task_id.slice(0, 8);
}

export function dueOf({ due_at, due_date }: TaskListItem): string | null {
  return due_at === null ? due_date : localTime(due_at);
}

function isOverdue({ due_at, due_date, status }: TaskListItem): boolean {
  const now = Date.now() / 1000;
  return !isClosed(status) && (due_at === null ? due_date !== null && due_date < localDay(now) : due_at < now);
}

export const TASK_COLUMNS: Column<TaskListItem>[] = [
  { heading: "ID", text: idOf, colour: () => "cyan" },
  {
    heading: "STATUS",
    text: (task) => (task.pending ? `${task.status} (queued)` : task.status),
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
  { heading: "LABELS", text: (task) => task.labels.join(", "), colour: () => "dim", least: 0 },
  { heading: "TITLE", text: (task) => task.title, least: 30 },
];

export async function taskTable({ tasks, complete }: TaskList, cli: Cli, whenEmpty: string): Promise<string> {
  if (tasks.length === 0) return whenEmpty;
  const text = await table(cli.out, TASK_COLUMNS, tasks);
  return complete ? text : `${text}\n${cli.out.paint("dim", "There are more. Raise --limit to see them.")}`;
}

export function taskLine(task: RelatedTask, { out }: Cli): string {
  return `${out.paint("cyan", idOf(task))}  ${out.paint(STATUS_COLOURS[task.status], task.status)}  ${line(task.title)}`;
}

/** One line for each task that a command changed, as it now stands. */
export function changedTasks(output: Task | Task[], cli: Cli): string {
  return [output]
    .flat()
    .map((task) => taskLine(task, cli) + (task.pending ? "  (queued)" : ""))
    .join("\n");
}

export function taskDetails(task: Task, cli: Cli): string {
  const { out } = cli;
  const related = (ids: (string | null)[]): string =>
    (task.related ?? [])
      .filter(({ task_id }) => ids.includes(task_id))
      .map((other) => taskLine(other, cli))
      .join("\n");
  const chat = task.external_chat;
  const agent =
    chat && (Object.hasOwn(AI_NAMES, chat.provider) ? AI_NAMES[chat.provider as AiIdentity] : chat.provider);
  const fields = details([
    ["Status", out.paint(STATUS_COLOURS[task.status], task.status) + (task.pending ? " (queued)" : "")],
    ["Blocked", task.blocked_reason_code && `${block(task.blocked_reason ?? "")} (${line(task.blocked_reason_code)})`],
    ["Assignee", line(task.assignee_name ?? "unassigned")],
    ["Claimed by", task.claimed_by && line(task.claimed_by)],
    ["Auto-claim", task.auto_claim && "yes"],
    ["Priority", task.priority > 0 && task.priority_level],
    ["Labels", line(task.labels.join(", "))],
    ["Due", out.paint(isOverdue(task) ? "red" : undefined, dueOf(task) ?? "")],
    ["Starts", task.start_at !== null && localTime(task.start_at)],
    ["Parent", related([task.parent_id])],
    ["Depends on", related(task.depends_on)],
    ["Thread", chat && line(`${agent} ${chat.id}${chat.title ? ` (${chat.title})` : ""}`)],
    ["Pull request", task.pull_request_url && line(task.pull_request_url)],
    ["Created", localTime(task.created_at)],
    ["Updated", `${localTime(task.updated_at)} (version ${task.version})`],
    ["UUID", task.task_id],
  ]);
  const criteria = task.criteria.map(({ text, done }, index) => `  ${index + 1}. [${done ? "x" : " "}] ${line(text)}`);
  const { unreadable } = task;
  return [
    `${out.paint("cyan", idOf(task))}  ${out.paint("bold", line(task.title))}`,
    unreadable &&
      `Version ${unreadable.version}, by ${line(unreadable.author)}, cannot be read. This is the last one that can.`,
    fields,
    task.description && block(task.description.trimEnd(), "  "),
    criteria.length > 0 && `Acceptance criteria\n${criteria.join("\n")}`,
    task.imported && importedDetails(task.imported),
  ]
    .filter(Boolean)
    .join("\n\n");
}
