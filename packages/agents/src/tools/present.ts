import {
  type ActivityEntry,
  type Author,
  assignedAccount,
  boundary,
  commentAuthors,
  currentComment,
  describeAuthor,
  displayId,
  displayLike,
  type FieldAuthors,
  fieldAuthors,
  type Milestone,
  memberNameFor,
  milestoneText,
  nameOf,
  PLAIN_FIELDS,
  type ProjectView,
  type Reader,
  rejectionEvents,
  shorten,
  shortName,
  type TaskDetails,
  type TaskListItem,
  type TextField,
} from "@openmates/sdk";
import { mark } from "./marking.ts";
import { isWithin } from "./scope.ts";

const ROW_TITLE = 120;
const ROW_ITEMS = 5;
const MOST_LISTED = 20;
/** Of one description, reason or comment, in one result. */
const TEXT_CHARACTERS = 6000;

const idOf = (task: TaskListItem): string => displayId(task) ?? task.task_id;
export const instant = (seconds: number | null): string | undefined =>
  seconds === null ? undefined : `${new Date(seconds * 1000).toISOString().slice(0, 16)}Z`;
const authorsOf = (view: ProjectView, { task_id: id, version }: TaskListItem): Promise<FieldAuthors> =>
  fieldAuthors(view, { id, version });

/** One page of a long text, and where the next begins. */
export function excerpt(text: string, offset = 0): { text: string; next?: number } {
  const end = boundary(text, offset + TEXT_CHARACTERS);
  return { text: text.slice(offset, end), next: end < text.length ? end : undefined };
}

/** What lists and writes answer with. Fields at their default are left out. */
export async function presentRow(reader: Reader, task: TaskListItem, known?: FieldAuthors) {
  const { view } = reader;
  const authors = known ?? (await authorsOf(view, task));
  const [{ assignee = null, claim = null } = {}] = reader.unattended ? await view.tasks([task.task_id]) : [];
  const named = async (name: string | null, member: string | null | undefined): Promise<string | undefined> =>
    member ? memberNameFor(reader, member) : name ? shortName(name) : undefined;
  const labels = task.labels.slice(0, ROW_ITEMS).map(shortName);
  return {
    id: idOf(task),
    title: await mark(reader, shorten(task.title, ROW_TITLE), authors.title),
    status: task.status,
    priority: task.priority > 0 ? task.priority_level : undefined,
    assignee: await named(task.assignee_name, assignedAccount(assignee)),
    claimed_by: await named(task.claimed_by, claim?.ai ? null : claim?.account),
    due: task.due_date ?? instant(task.due_at),
    labels: labels.length > 0 ? await mark(reader, labels, authors.labels) : undefined,
    waiting_on:
      task.waiting_on.length > 0 ? task.waiting_on.slice(0, ROW_ITEMS).map((id) => displayLike(task, id)) : undefined,
    quiet_since: instant(task.quiet_since ?? null),
    subtasks: task.subtask_progress ?? undefined,
    pending: task.pending || undefined,
  };
}

/** A task outside `scope` shows only that it exists and how it stands. */
async function presentNeighbours(reader: Reader, ids: string[], scope: string | undefined) {
  const { view } = reader;
  const rows = [];
  for (const task of await view.tasks(ids.slice(0, MOST_LISTED))) {
    const visible = scope === undefined || (await isWithin(view, task, scope));
    const title = visible
      ? await mark(reader, shorten(task.card.title, ROW_TITLE), (await fieldAuthors(view, task)).title)
      : undefined;
    rows.push({ id: nameOf(view, task), status: task.status, title });
  }
  return rows;
}

async function presentRejection(reader: Reader, task: string) {
  const { view } = reader;
  const event = (await rejectionEvents(view, task))?.comment;
  const { content: comment } = await currentComment(view, event);
  if (!event || !comment) return undefined;
  return mark(reader, shorten(comment.message, TEXT_CHARACTERS), await commentAuthors(view, event));
}

async function presentMilestoneName(reader: Reader, id: string | null) {
  const text = await milestoneText(reader.view, id);
  return text && mark(reader, text.name, text.authors);
}

/** Its description is left out, so that the name is the only text of a milestone that reaches an agent. */
export async function presentMilestone(reader: Reader, milestone: Milestone) {
  const { scope, done } = milestone.progress;
  return {
    name: await presentMilestoneName(reader, milestone.milestone_id),
    state: milestone.state,
    start: milestone.start_date ?? undefined,
    due: milestone.due_date ?? undefined,
    tasks: { done: done.tasks, total: scope.tasks },
    estimate: scope.estimate > 0 ? { done: done.estimate, total: scope.estimate } : undefined,
  };
}

/** Auto-claim is for runners, so an agent is not shown it. Free text is marked with its authors. */
async function presentPlainFields(reader: Reader, task: TaskDetails, authors: FieldAuthors): Promise<object> {
  const shown: Record<string, unknown> = {};
  for (const { key, name, format, text } of PLAIN_FIELDS) {
    const value = format === "time" ? instant(task[name] as number | null) : task[name];
    if (key === "autoClaim" || text === "withheld" || value === undefined || value === null || value === "") continue;
    const isText = typeof text === "object";
    shown[name.replace(/_url$/, "")] = isText ? await mark(reader, value, authors[key as TextField]) : value;
  }
  return shown;
}

export async function presentWhole(reader: Reader, task: TaskDetails, scope: string | undefined, textOffset = 0) {
  const { view } = reader;
  const authors = await authorsOf(view, task);
  const description = excerpt(task.description ?? "", textOffset);
  const reason = excerpt(task.blocked_reason ?? "", textOffset);
  const texts = {
    description: description.text ? await mark(reader, description.text, authors.description) : undefined,
    blocked_reason: reason.text ? await mark(reader, reason.text, authors.blocked) : undefined,
  };
  const goesOn = Math.min(description.next ?? Number.POSITIVE_INFINITY, reason.next ?? Number.POSITIVE_INFINITY);
  const next = Number.isFinite(goesOn) ? { textOffset: goesOn } : undefined;
  if (textOffset > 0) return { id: idOf(task), ...texts, next };

  const criteria = task.criteria.map((criterion, index) => ({ number: index + 1, ...criterion }));
  return {
    sent_back: task.rejection ? await presentRejection(reader, task.task_id) : undefined,
    ...(await presentRow(reader, task, authors)),
    title: await mark(reader, task.title, authors.title),
    labels: task.labels.length > 0 ? await mark(reader, task.labels, authors.labels) : undefined,
    ...texts,
    criteria: criteria.length > 0 ? await mark(reader, criteria, authors.criteria) : undefined,
    milestone: await presentMilestoneName(reader, task.milestone_id),
    ...(await presentPlainFields(reader, task, authors)),
    parent: task.parent_id ? (await presentNeighbours(reader, [task.parent_id], scope))[0] : undefined,
    waiting_on: undefined,
    depends_on: task.depends_on.length > 0 ? await presentNeighbours(reader, task.depends_on, scope) : undefined,
    more_dependencies: task.depends_on.length > MOST_LISTED ? task.depends_on.length - MOST_LISTED : undefined,
    in_cycle_with: task.cycle?.slice(1, MOST_LISTED).map((other) => displayId(other) ?? other.task_id),
    next,
  };
}

async function entryAuthors(view: ProjectView, entry: ActivityEntry): Promise<Author[]> {
  const event = await view.comment(entry.task_id, entry.entry_id);
  if (event && entry.kind === "comment") return commentAuthors(view, event);
  const origin = entry.kind === "comment" ? "unknown" : null;
  // What is not a comment holds no text, so no device is held answerable for it.
  return [{ account: entry.account_id, device: "", ai: entry.actor_identity, thread: entry.thread_id, origin }];
}

export async function presentActivity(reader: Reader, entry: ActivityEntry, comment: string) {
  const { view } = reader;
  const authors = await entryAuthors(view, entry);
  const at = instant(entry.created_at);
  if (entry.message !== null) {
    const names = entry.attachments.slice(0, MOST_LISTED).map(({ name }) => shorten(name, ROW_TITLE));
    const attachments = names.length > 0 ? await mark(reader, names, authors) : undefined;
    return {
      at,
      edited: entry.edited_at ? true : undefined,
      comment: await mark(reader, comment, authors),
      attachments,
    };
  }
  const moved = entry.previous_status ? `${entry.previous_status} → ${entry.next_status}` : "created";
  const event =
    entry.kind === "lifecycle_update" ? moved : `comment ${entry.kind === "tombstone" ? "deleted" : "unreadable"}`;
  return { at, event, actor: await describeAuthor(reader, authors[0] as Author) };
}
