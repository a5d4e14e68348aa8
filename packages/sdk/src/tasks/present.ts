import { AI_NAMES, type AiIdentity, aiType, assignedAccount, assignedAi, type Status } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { PRIORITIES } from "./content.ts";
import { type TaskFacts, taskFactsSchema } from "./imported.ts";
import { memberName, memberNames } from "./people.ts";
import { shortIdOf } from "./resolve.ts";
import type { TaskSummary } from "./summary.ts";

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
  priority: number;
  priority_level: (typeof PRIORITIES)[number];
  due_at: number | null;
  /** `YYYY-MM-DD`, when it is due on a day with no time. */
  due_date: string | null;
  start_at: number | null;
  auto_claim: boolean;
  parent_id: string | null;
  depends_on: string[];
  /** The task during which this one was found. */
  discovered_from: string | null;
  criteria: { text: string; done: boolean }[];
  pull_request_url: string | null;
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
  /** Its parent and dependencies, if it has any. */
  related?: RelatedTask[];
  /** Set on a task that came from another tracker or an export. */
  imported?: TaskFacts;
  /** Set when a member wrote a version that cannot be read. The last readable one is shown. */
  unreadable?: { version: number; author: string };
}

function listItem(view: Replica, task: TaskSummary, names: Map<string, string>): TaskListItem {
  const { card, claim, derived } = task;
  const ai = task.assignee ? assignedAi(task.assignee) : card.importedAi;
  const account = assignedAccount(task.assignee);
  const blocked = task.status === "blocked" ? card.blocked : undefined;
  const priority = card.priority ?? 0;
  return {
    task_id: task.id,
    short_id: shortIdOf(view, task),
    title: card.title,
    labels: card.labels ?? [],
    status: task.status,
    assignee_type: ai ? aiType(ai) : account ? "user" : "unassigned",
    assignee_identity: ai ?? null,
    assignee_name: ai ? AI_NAMES[ai] : account ? (names.get(account) ?? null) : null,
    claimed_by: claim && (claim.ai ? AI_NAMES[claim.ai] : (names.get(claim.account) ?? null)),
    priority,
    priority_level: PRIORITIES[priority] ?? "none",
    due_at: typeof card.due === "number" ? card.due : null,
    due_date: typeof card.due === "string" ? card.due : null,
    start_at: card.startAt ?? null,
    auto_claim: card.autoClaim ?? false,
    parent_id: derived.parent ?? null,
    depends_on: derived.dependsOn ?? [],
    discovered_from: card.discoveredFrom ?? null,
    criteria: card.criteria?.map(({ text, done }) => ({ text, done })) ?? [],
    pull_request_url: card.pullRequestUrl ?? null,
    external_chat: card.link ? { provider: card.link.provider, id: card.link.id, title: card.link.title } : null,
    blocked_reason_code: blocked?.code ?? null,
    blocked_reason: blocked?.text ?? null,
    version: task.version,
    created_at: task.createdAt,
    updated_at: task.updatedAt,
    pending: view.pending?.subjects.has(task.id) ?? false,
  };
}

export async function presentList(view: Replica, tasks: TaskSummary[], { full = false } = {}): Promise<TaskListItem[]> {
  const accounts = new Set<string | undefined>();
  for (const { assignee, claim } of tasks) accounts.add(assignedAccount(assignee)).add(claim?.account);
  const names = await memberNames(view, accounts);
  const items = tasks.map((task) => listItem(view, task, names));
  if (full)
    for (const item of items)
      item.description = (await view.current(item.task_id, "body")).content?.description || null;
  return items;
}

export function presentRelated(view: Replica, task: TaskSummary): RelatedTask {
  return { task_id: task.id, short_id: shortIdOf(view, task), title: task.card.title, status: task.status };
}

export async function presentTask(view: Replica, summary: TaskSummary): Promise<Task> {
  const [item] = await presentList(view, [summary]);
  const body = await view.current(summary.id, "body");
  const task: Task = { ...(item as TaskListItem), description: body.content?.description || null };
  const related = await view.index.tasks(new Set([task.parent_id ?? [], task.depends_on].flat()));
  if (related.length > 0) task.related = related.map((other) => presentRelated(view, other));
  const imported = body.content?.imported ? taskFactsSchema().safeParse(body.content.imported).data : undefined;
  if (imported) task.imported = imported;
  const unreadable = summary.derived.unreadable ?? body.unreadable;
  if (unreadable) task.unreadable = { version: unreadable.version, author: await memberName(view, unreadable.account) };
  return task;
}
