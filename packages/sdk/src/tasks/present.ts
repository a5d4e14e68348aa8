import {
  AI_NAMES,
  type AiIdentity,
  aiType,
  assignedAccount,
  assignedAi,
  isClosed,
  type Status,
  shortId,
} from "@openmates/protocol";
import { PRIORITIES } from "../model/content.ts";
import { type TaskFacts, taskFactsSchema } from "../model/imported.ts";
import type { TaskSummary } from "../model/summary.ts";
import { memberName, memberNames } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { quietSince } from "./quiet.ts";
import { nameOf, shortIdOf } from "./resolve.ts";

export interface SubtaskProgress {
  /** Done or cancelled. */
  closed: number;
  total: number;
}

/** A task as lists give it. Times are Unix seconds. */
export interface TaskListItem {
  task_id: string;
  /** Null until a task that was created offline has landed. */
  short_id: string | null;
  title: string;
  /** In lists, only with `full`. */
  description?: string | null;
  labels: string[];
  status: Status;
  assignee_type: "user" | "openmates" | "external_ai" | "unassigned";
  assignee_identity: AiIdentity | null;
  assignee_name: string | null;
  /** The name of the member or AI that holds the claim. */
  claimed_by: string | null;
  claimed_at: number | null;
  /** In lists and `show`, on a claim that has gone quiet: when the task was last touched. */
  quiet_since?: number;
  priority: number;
  priority_level: (typeof PRIORITIES)[number];
  due_at: number | null;
  /** `YYYY-MM-DD`, when it is due on a day with no time. */
  due_date: string | null;
  start_at: number | null;
  auto_claim: boolean;
  parent_id: string | null;
  depends_on: string[];
  /** The short ids of the dependencies that are still open. */
  waiting_on: string[];
  /** Over its direct subtasks. */
  subtask_progress: SubtaskProgress | null;
  /** The task during which this one was found. */
  discovered_from: string | null;
  criteria: { text: string; done: boolean }[];
  pull_request_url: string | null;
  /** Only while a run's commits are not merged. `pending` is approved, and waits for its computer. */
  merge_status?: "unmerged" | "pending" | "failed";
  external_chat: { provider: string; id: string; title: string | null } | null;
  blocked_reason_code: string | null;
  blocked_reason: string | null;
  version: number;
  created_at: number;
  updated_at: number;
  /** True while a write to it waits in the outbox. */
  pending: boolean;
}

export type RelatedTask = Pick<TaskListItem, "task_id" | "short_id" | "title" | "status">;

export interface Task extends TaskListItem {
  description: string | null;
  /** Its parent, its dependencies and the task that it was discovered from, if it has any. */
  related?: RelatedTask[];
  /** From a write that closed it: the tasks that now wait for nothing. */
  unblocked?: RelatedTask[];
  /** From a write that closed it: the subtasks that stay open, if any do. */
  open_subtasks?: RelatedTask[];
  /** Set on a task that came from another tracker or an export. */
  imported?: TaskFacts;
  /** Set when a member wrote a version that cannot be read. The last readable one is shown. */
  unreadable?: { version: number; author: string };
}

function listItem(view: ProjectView, task: TaskSummary, names: Map<string, string>): TaskListItem {
  const { card, claim, derived } = task;
  const ai = task.assignee ? assignedAi(task.assignee) : card.importedAi;
  const account = assignedAccount(task.assignee);
  const blocked = task.status === "blocked" ? card.blocked : undefined;
  const priority = card.priority ?? 0;
  return {
    task_id: task.id,
    short_id: shortIdOf(view, task),
    title: card.title,
    labels: card.labels?.slice() ?? [],
    status: task.status,
    assignee_type: ai ? aiType(ai) : account ? "user" : "unassigned",
    assignee_identity: ai ?? null,
    assignee_name: ai ? AI_NAMES[ai] : account ? (names.get(account) ?? null) : null,
    claimed_by: claim && (claim.ai ? AI_NAMES[claim.ai] : (names.get(claim.account) ?? null)),
    claimed_at: claim?.time ?? null,
    priority,
    priority_level: PRIORITIES[priority] ?? "none",
    due_at: typeof card.due === "number" ? card.due : null,
    due_date: typeof card.due === "string" ? card.due : null,
    start_at: card.startAt ?? null,
    auto_claim: card.autoClaim ?? false,
    parent_id: derived.parent ?? null,
    depends_on: derived.dependsOn?.slice() ?? [],
    discovered_from: card.discoveredFrom ?? null,
    waiting_on: derived.waitingOn?.map(shortId) ?? [],
    subtask_progress: derived.subtasks ? { closed: derived.subtasks[0], total: derived.subtasks[1] } : null,
    criteria: card.criteria?.map(({ text, done }) => ({ text, done })) ?? [],
    pull_request_url: card.pullRequestUrl ?? null,
    merge_status: card.merge,
    external_chat: card.link ? { provider: card.link.provider, id: card.link.id, title: card.link.title } : null,
    blocked_reason_code: blocked?.code ?? null,
    blocked_reason: blocked?.text ?? null,
    version: task.version,
    created_at: task.createdAt,
    updated_at: task.updatedAt,
    pending: false,
  };
}

/** @param options.now - Mark the claims that have gone quiet by then. */
export async function presentList(
  view: ProjectView,
  tasks: TaskSummary[],
  { full, now }: { full?: boolean; now?: number } = {},
): Promise<TaskListItem[]> {
  const accounts = new Set<string | undefined>();
  for (const { assignee, claim } of tasks) accounts.add(assignedAccount(assignee)).add(claim?.account);
  const names = await memberNames(view, accounts);
  const items = tasks.map((task) => listItem(view, task, names));
  for (const [index, pending] of (await view.arePending(tasks)).entries())
    (items[index] as TaskListItem).pending = pending;
  for (let index = 0; index < tasks.length; index++) {
    const task = tasks[index] as TaskSummary;
    const item = items[index] as TaskListItem;
    const quiet = now !== undefined && task.claim && (await quietSince(view, task, now));
    if (quiet) item.quiet_since = quiet;
    // A dependency that is still in the outbox has no short id yet.
    if (task.derived.waitingOn?.some((number) => !shortIdOf(view, { number }))) {
      const open = (await view.index.tasks(item.depends_on)).filter(({ status }) => !isClosed(status));
      item.waiting_on = open.map((other) => nameOf(view, other));
    }
  }
  const bodies = full ? await view.currentOfEach(tasks, "body") : [];
  for (const [index, body] of bodies.entries())
    (items[index] as TaskListItem).description = body.content?.description || null;
  return items;
}

export function presentRelated(view: ProjectView, task: TaskSummary): RelatedTask {
  return { task_id: task.id, short_id: shortIdOf(view, task), title: task.card.title, status: task.status };
}

function relatedIds({ parent_id, depends_on, discovered_from }: TaskListItem): string[] {
  return [...new Set([parent_id ?? [], depends_on, discovered_from ?? []].flat())];
}

export async function presentTasks(view: ProjectView, summaries: TaskSummary[]): Promise<Task[]> {
  const tasks = (await presentList(view, summaries)) as Task[];
  const bodies = await view.currentOfEach(summaries, "body");
  const others = new Map(
    (await view.index.tasks(new Set(tasks.flatMap(relatedIds)))).map((other) => [other.id, other]),
  );
  for (const [index, body] of bodies.entries()) {
    const task = tasks[index] as Task;
    task.description = body.content?.description || null;
    const related = relatedIds(task).flatMap((id) => others.get(id) ?? []);
    if (related.length > 0) task.related = related.map((other) => presentRelated(view, other));
    const imported = body.content?.imported ? taskFactsSchema().safeParse(body.content.imported).data : undefined;
    if (imported) task.imported = imported;
    const unreadable = summaries[index]?.derived.unreadable ?? body.unreadable;
    if (unreadable)
      task.unreadable = { version: unreadable.version, author: await memberName(view, unreadable.account) };
  }
  return tasks;
}

export async function presentTask(view: ProjectView, summary: TaskSummary): Promise<Task> {
  return (await presentTasks(view, [summary]))[0] as Task;
}
