import { assignedAccount, isClosed } from "@openmates/protocol";
import { taskFactsSchema } from "../model/imported.ts";
import type { TaskSummary } from "../model/summary.ts";
import { listItem, type RelatedTask, type Task, type TaskListItem } from "../model/task.ts";
import { memberName, memberNames } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { quietSince } from "./quiet.ts";
import { nameOf, shortIdOf } from "./resolve.ts";

/** @param options.now - Mark the claims that have gone quiet by then. */
export async function presentList(
  view: ProjectView,
  tasks: TaskSummary[],
  { full, now }: { full?: boolean; now?: number } = {},
): Promise<TaskListItem[]> {
  const accounts = new Set<string | undefined>();
  for (const { assignee, claim } of tasks) accounts.add(assignedAccount(assignee)).add(claim?.account);
  const names = await memberNames(view, accounts);
  const items = tasks.map((task) => listItem(task, shortIdOf(view, task), names));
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

export function presentEach(view: ProjectView, tasks: TaskSummary[]): RelatedTask[] {
  return tasks.map((task) => presentRelated(view, task));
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
