import {
  type ActivityEntry,
  nameOf,
  type Replica,
  rowKey,
  type TaskInContext,
  type TaskListItem,
} from "@openmates/sdk";
import { boundary, shorten } from "@openmates/sdk/shorten";
import { type Author, authorOf, type FieldAuthors, fieldAuthors } from "@openmates/sdk/tasks/authors";
import { rejectionEvents } from "@openmates/sdk/tasks/rejection";
import { describeAuthor, mark, shortName } from "./marking.ts";
import { isWithin } from "./scope.ts";

const ROW_TITLE = 120;
const ROW_ITEMS = 5;
const MOST_LISTED = 20;
/** Of one description, reason or comment, in one result. */
const TEXT_CHARACTERS = 6000;

const idOf = (task: TaskListItem): string => task.short_id ?? task.task_id;
const instant = (seconds: number | null): string | undefined =>
  seconds === null ? undefined : `${new Date(seconds * 1000).toISOString().slice(0, 16)}Z`;
const authorsOf = (view: Replica, { task_id: id, version }: TaskListItem): Promise<FieldAuthors> =>
  fieldAuthors(view, { id, version });

/** One page of a long text, and where the next begins. */
export function excerpt(text: string, offset = 0): { text: string; next?: number } {
  const end = boundary(text, offset + TEXT_CHARACTERS);
  return { text: text.slice(offset, end), next: end < text.length ? end : undefined };
}

/** What lists and writes answer with. Fields at their default are left out. */
export async function presentRow(view: Replica, task: TaskListItem, known?: FieldAuthors) {
  const authors = known ?? (await authorsOf(view, task));
  const labels = task.labels.slice(0, ROW_ITEMS).map(shortName);
  return {
    id: idOf(task),
    title: await mark(view, shorten(task.title, ROW_TITLE), authors.title),
    status: task.status,
    priority: task.priority > 0 ? task.priority_level : undefined,
    assignee: task.assignee_name ? shortName(task.assignee_name) : undefined,
    claimed_by: task.claimed_by ? shortName(task.claimed_by) : undefined,
    due: task.due_date ?? instant(task.due_at),
    labels: labels.length > 0 ? await mark(view, labels, authors.labels) : undefined,
    waiting_on: task.waiting_on.length > 0 ? task.waiting_on.slice(0, ROW_ITEMS) : undefined,
    quiet_since: instant(task.quiet_since ?? null),
    subtasks: task.subtask_progress ?? undefined,
    pending: task.pending || undefined,
  };
}

/** A task outside `scope` shows only that it exists and how it stands. */
async function presentNeighbours(view: Replica, ids: string[], scope: string | undefined) {
  const rows = [];
  for (const task of await view.index.tasks(ids.slice(0, MOST_LISTED))) {
    const visible = scope === undefined || (await isWithin(view, task, scope));
    const title = visible
      ? await mark(view, shorten(task.card.title, ROW_TITLE), (await fieldAuthors(view, task)).title)
      : undefined;
    rows.push({ id: nameOf(view, task), status: task.status, title });
  }
  return rows;
}

async function presentRejection(view: Replica, task: string) {
  const event = (await rejectionEvents(view, task))?.comment;
  const comment = event && (await view.open(event, "comment"));
  return comment ? mark(view, shorten(comment.message, TEXT_CHARACTERS), [authorOf(event, comment)]) : undefined;
}

export async function presentWhole(view: Replica, task: TaskInContext, scope: string | undefined, textOffset = 0) {
  const authors = await authorsOf(view, task);
  const description = excerpt(task.description ?? "", textOffset);
  const reason = excerpt(task.blocked_reason ?? "", textOffset);
  const texts = {
    description: description.text ? await mark(view, description.text, authors.description) : undefined,
    blocked_reason: reason.text ? await mark(view, reason.text, authors.blocked) : undefined,
  };
  const goesOn = Math.min(description.next ?? Number.POSITIVE_INFINITY, reason.next ?? Number.POSITIVE_INFINITY);
  const next = Number.isFinite(goesOn) ? { textOffset: goesOn } : undefined;
  if (textOffset > 0) return { id: idOf(task), ...texts, next };

  const criteria = task.criteria.map((criterion, index) => ({ number: index + 1, ...criterion }));
  return {
    sent_back: task.rejection ? await presentRejection(view, task.task_id) : undefined,
    ...(await presentRow(view, task, authors)),
    title: await mark(view, task.title, authors.title),
    labels: task.labels.length > 0 ? await mark(view, task.labels, authors.labels) : undefined,
    ...texts,
    criteria: criteria.length > 0 ? await mark(view, criteria, authors.criteria) : undefined,
    start_at: instant(task.start_at),
    parent: task.parent_id ? (await presentNeighbours(view, [task.parent_id], scope))[0] : undefined,
    waiting_on: undefined,
    depends_on: task.depends_on.length > 0 ? await presentNeighbours(view, task.depends_on, scope) : undefined,
    more_dependencies: task.depends_on.length > MOST_LISTED ? task.depends_on.length - MOST_LISTED : undefined,
    in_cycle_with: task.cycle?.slice(1, MOST_LISTED).map((other) => other.short_id ?? other.task_id),
    pull_request: task.pull_request_url ? await mark(view, task.pull_request_url, authors.pullRequestUrl) : undefined,
    next,
  };
}

async function entryAuthor(view: Replica, entry: ActivityEntry): Promise<Author> {
  const row = await view.log.row(rowKey.comment(entry.task_id, entry.entry_id));
  const event = row && (await view.log.event(entry.task_id, row.at));
  if (event && entry.kind === "comment") return authorOf(event, await view.open(event, "comment"));
  const origin = entry.kind === "comment" ? "unknown" : null;
  return { account: entry.account_id, ai: entry.actor_identity, thread: entry.thread_id, origin };
}

export async function presentActivity(view: Replica, entry: ActivityEntry, comment: string) {
  const author = await entryAuthor(view, entry);
  const at = instant(entry.created_at);
  if (entry.message !== null) {
    const names = entry.attachments.slice(0, MOST_LISTED).map(({ name }) => shorten(name, ROW_TITLE));
    const attachments = names.length > 0 ? await mark(view, names, [author]) : undefined;
    return { at, comment: await mark(view, comment, [author]), attachments };
  }
  const moved = entry.previous_status ? `${entry.previous_status} → ${entry.next_status}` : "created";
  const event =
    entry.kind === "lifecycle_update" ? moved : `comment ${entry.kind === "tombstone" ? "deleted" : "unreadable"}`;
  return { at, event, actor: await describeAuthor(view, author) };
}
