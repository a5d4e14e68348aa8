import { type Change, type Head, rowKey } from "@openmates/protocol";
import type { LandedChange, WatchOptions } from "../live/watch.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { type ActivityEntry, isActivity, presentEntry } from "./activity.ts";
import { presentTask, type Task } from "./present.ts";
import { shortIdOf } from "./resolve.ts";

const EVENT_TYPES = {
  "task.create": "created",
  "task.update": "updated",
  "task.delete": "deleted",
  "comment.add": "comment_added",
  "comment.delete": "comment_deleted",
} as const satisfies Partial<Record<Change["type"], string>>;

/** One verified change to a task. */
export interface TaskEvent {
  type: (typeof EVENT_TYPES)[keyof typeof EVENT_TYPES];
  task_id: string;
  short_id: string | null;
  /** The task as it now stands, which may be past this change. Null once it is deleted. */
  task: Task | null;
  /** The comment or status change, if this is one. */
  entry: ActivityEntry | null;
  created_at: number;
  /** Watch `after` this to get what follows. */
  cursor: string;
}

async function presentEvent(
  view: ProjectView,
  landed: LandedChange,
  tasks: Map<string, Task>,
): Promise<TaskEvent | null> {
  const { change, subject, at } = landed;
  const row = change.type in EVENT_TYPES && (await view.log.row(rowKey.task(subject)));
  if (!row) return null;
  const [summary] = tasks.has(subject) ? [] : await view.index.tasks([subject]);
  if (summary) tasks.set(subject, await presentTask(view, summary));
  const comment = "comment" in change ? await view.log.row(rowKey.comment(subject, change.comment)) : undefined;
  const event = await view.log.event(subject, comment?.at ?? at);
  return {
    type: EVENT_TYPES[change.type as keyof typeof EVENT_TYPES],
    task_id: subject,
    short_id: shortIdOf(view, row),
    task: tasks.get(subject) ?? null,
    entry: event && isActivity(event) ? await presentEntry(view, event) : null,
    created_at: landed.time,
    cursor: [...at, (await view.log.hashAt(at[0] - 1))?.slice(0, 16)].join("."),
  };
}

/** The changes to a project's tasks that follow `start`, or that follow change `skip` of the entry after it. */
export async function* taskEvents(
  project: Project,
  start: { head: Head; skip?: number },
  signal: WatchOptions["signal"],
): AsyncGenerator<TaskEvent> {
  const { session } = project;
  const isNew = ({ at }: LandedChange): boolean => at[0] !== start.head.seq + 1 || at[1] > (start.skip ?? -1);
  let wasOnline = true;
  for await (const { changes, online, reset } of project.watch({ signal, after: start.head })) {
    if (online && !wasOnline) session.notify("info", "The relay is back.");
    if (!online && wasOnline) session.notify("offline", "The relay is out of reach. Changes follow once it is back.");
    if (reset) session.notify("warning", "The project's history was repaired. List its tasks again.");
    wasOnline = online;
    const events = await project.readLocal(async (view) => {
      const tasks = new Map<string, Task>();
      const presented: (TaskEvent | null)[] = [];
      for (const landed of changes.filter(isNew)) presented.push(await presentEvent(view, landed, tasks));
      return presented;
    });
    for (const event of events) if (event && !signal?.aborted) yield event;
  }
}
