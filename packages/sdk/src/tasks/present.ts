import { assignedAccount, DEFAULT_KEY, isClosed, isFuture } from "@openmates/protocol";
import { milestoneNames } from "../milestones/record.ts";
import { taskFactsSchema } from "../model/imported.ts";
import type { TaskSummary } from "../model/summary.ts";
import { listItem, type RelatedTask, type Task, type TaskListItem } from "../model/task.ts";
import { memberName, memberNames } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { believedTime } from "./believed-time.ts";
import { addMetadata } from "./metadata.ts";
import { idsOf, nameOf, shortIdOf } from "./resolve.ts";

const HOUR = 3600;
/** How long claimed work may go with no edit and no comment. People take weekends. */
const QUIET_SECONDS = { agent: HOUR, person: 72 * HOUR };

/** When claimed work in progress was last touched, if that is so long ago that its claimant may be gone. */
export async function quietSince(view: ProjectView, task: TaskSummary, now: number): Promise<number | null> {
  if (!task.claim || task.status !== "in_progress") return null;
  const cutoff = now - QUIET_SECONDS[task.claim.ai || task.card.claimThread ? "agent" : "person"];
  if (task.updatedAt > cutoff && !isFuture(task.updatedAt, now)) return null;
  const newest = await view.log.eventsAndComments(task.id, { reverse: true, limit: 1 }).next();
  let touched = newest.value?.time ?? task.updatedAt;
  if (newest.value && isFuture(touched, now)) {
    // If the newest entry is in the future too, it may be this clock that is wrong.
    if (isFuture((await view.timeOf((await view.head()).seq)) ?? 0, now)) return null;
    touched = (await believedTime(view, newest.value.at[0], now)) || cutoff;
  }
  return touched > cutoff ? null : touched;
}

interface ListingOptions {
  offset?: number;
  limit?: number;
  full?: boolean;
  /** Mark the claims that have gone quiet by then. */
  now?: number;
  /** Takes each batch, which the result then leaves out. */
  onTasks?(tasks: TaskListItem[]): void;
}

export async function presentList(
  view: ProjectView,
  tasks: TaskSummary[],
  { full, now }: Pick<ListingOptions, "full" | "now"> = {},
): Promise<TaskListItem[]> {
  const held = tasks.filter(({ assignee, claim }) => assignee || claim);
  const accounts = held.flatMap(({ assignee, claim }) => [assignedAccount(assignee), claim?.account]);
  const names = await memberNames(view, accounts);
  for (const [id, name] of await milestoneNames(view, tasks)) names.set(id, name);
  const items = tasks.map((task) => listItem(task, shortIdOf(view, task), names));
  const pending = await view.arePending(tasks);
  const bodies = full ? await view.currentOfEach(tasks, "body") : [];
  await addMetadata(view, items, bodies);
  const hasKey = view.taskKeys[0] !== DEFAULT_KEY;
  if (!hasKey && !full && !view.pending && !held.some(({ claim }) => claim)) return items;
  for (let index = 0; index < tasks.length; index++) {
    const task = tasks[index] as TaskSummary;
    const item = items[index] as TaskListItem;
    if (hasKey && item.short_id) item.display_id = view.taskName(task.number);
    if (pending[index]) item.pending = true;
    const quiet = now !== undefined && task.claim && (await quietSince(view, task, now));
    if (quiet) item.quiet_since = quiet;
    if (full) item.description = bodies[index]?.content?.description || null;
    // A dependency that is still in the outbox has no short id yet.
    if (task.derived.waitingOn?.some((number) => !shortIdOf(view, { number }))) {
      const open = (await view.tasks(item.depends_on)).filter(({ status }) => !isClosed(status));
      item.waiting_on = open.map((other) => shortIdOf(view, other) ?? nameOf(view, other));
    }
  }
  return items;
}

export function presentRelated(view: ProjectView, task: TaskSummary): RelatedTask {
  return { task_id: task.id, ...idsOf(view, task), title: task.card.title, status: task.status };
}

export function presentEach(view: ProjectView, tasks: TaskSummary[]): RelatedTask[] {
  return tasks.map((task) => presentRelated(view, task));
}

function relatedIds({ parent_id, depends_on, discovered_from }: TaskListItem): string[] {
  return [...new Set([parent_id ?? [], depends_on, discovered_from ?? []].flat())];
}

export async function presentTasks(view: ProjectView, summaries: TaskSummary[]): Promise<Task[]> {
  const tasks = (await presentList(view, summaries)) as Task[];
  const bodies = await view.currentOfEach(summaries, "body");
  await addMetadata(view, tasks, bodies);
  const mentioned = await view.tasks(new Set(tasks.flatMap(relatedIds)));
  const others = new Map(mentioned.map((other) => [other.id, other]));
  for (const [index, body] of bodies.entries()) {
    const task = tasks[index] as Task;
    task.description = body.content?.description || null;
    const related = relatedIds(task).flatMap((id) => others.get(id) ?? []);
    if (related.length > 0) task.related = presentEach(view, related);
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

/** About as many as an index page holds, so that the garbage collector frees each batch cheaply. */
const BATCH_TASKS = 200;

export function inBatches(tasks: TaskSummary[]): TaskSummary[][] {
  return Array.from({ length: Math.ceil(tasks.length / BATCH_TASKS) }, (_, index) =>
    tasks.slice(index * BATCH_TASKS, (index + 1) * BATCH_TASKS),
  );
}

/** Presents one page of a list, and reads no further than it must. `seen` counts the tasks that it came across. */
export async function presentPage(
  view: ProjectView,
  batches: AsyncIterable<TaskSummary[]> | TaskSummary[][],
  { offset = 0, limit = Number.POSITIVE_INFINITY, full, now, onTasks }: ListingOptions,
): Promise<{ tasks: TaskListItem[]; complete: boolean; seen: number }> {
  const tasks: TaskListItem[] = [];
  const end = offset + limit;
  let seen = 0;
  for await (const batch of batches) {
    const items = await presentList(view, batch.slice(Math.max(0, offset - seen), end - seen), { full, now });
    if (onTasks) onTasks(items);
    else for (const item of items) tasks.push(item);
    seen += batch.length;
    if (seen > end) break;
  }
  return { tasks, complete: seen <= end, seen };
}
