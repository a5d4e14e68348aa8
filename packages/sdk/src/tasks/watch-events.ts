import { type Change, type Head, rowKey, type TaskId } from "@openmates/protocol";
import type { Task, TaskIds } from "../model/task.ts";
import type { FieldName } from "../model/task-fields.ts";
import { type Actor, presentActor } from "../people/actor.ts";
import type { Project } from "../project/project.ts";
import type { LandedChange, WatchOptions } from "../project/updates.ts";
import { type ProjectView, versionWritten } from "../replica/view.ts";
import { type ActivityEntry, isActivity, presentEntry } from "./activity.ts";
import { presentTask } from "./present.ts";
import { idsOf } from "./resolve.ts";
import { changedFields, publicNames, type TaskVersion, versionsOf } from "./versions.ts";

const EVENT_TYPES: Partial<Record<Change["type"], TaskEvent["type"]>> = {
  "task.create": "created",
  "task.update": "updated",
  "task.delete": "deleted",
  "task.trash": "deleted",
  "task.restore": "undeleted",
  "comment.add": "comment_added",
  "comment.edit": "comment_edited",
  "comment.delete": "comment_deleted",
};

/** One verified change to a task, with who made it. */
export interface TaskEvent extends Actor, TaskIds {
  /** What happened. A task is `deleted` when it goes to the trash, and again when it is erased. */
  type: "created" | "updated" | "deleted" | "undeleted" | "comment_added" | "comment_edited" | "comment_deleted";
  /** For `deleted`: true if the task is gone for good, and false if it went to the trash. */
  erased?: boolean;
  /** The task's UUID. */
  task_id: TaskId;
  /** The fields that this change set or cleared, as history names them. Empty for a comment, and once the task is erased. */
  changed: FieldName[];
  /** The task as it now stands, which may be past this change. Null once it is deleted. */
  task: Task | null;
  /** The comment or status change, if this is one. */
  entry: ActivityEntry | null;
  /** When the change was made, in Unix seconds. */
  created_at: number;
  /** Watch `after` this to get what follows. */
  cursor: string;
}

/** Presents consecutive changes. Each task is presented once, and its history read once, however often it changed. */
async function presentEvents(view: ProjectView, changes: LandedChange[]): Promise<TaskEvent[]> {
  const tasks = new Map<string, Task>();
  const versions = new Map<string, AsyncGenerator<TaskVersion>>();
  const names = new Map<string, string>();
  async function changedBy({ change, subject }: LandedChange): Promise<FieldName[]> {
    if ("comment" in change || change.type === "task.delete") return [];
    const history = versions.get(subject) ?? versionsOf(view, subject, versionWritten(change));
    versions.set(subject, history);
    const { done, value } = await history.next();
    return done ? [] : publicNames(changedFields(value.before, value.after));
  }
  const events: TaskEvent[] = [];
  for (const landed of changes) {
    const { change, subject, at } = landed;
    const type = EVENT_TYPES[change.type];
    const row = type && (await view.log.row(rowKey.task(subject)));
    if (!row) continue;
    const summary = !tasks.has(subject) && (await view.task(subject));
    if (summary) tasks.set(subject, await presentTask(view, summary));
    const event = await ("comment" in change ? view.comment(subject, change.comment) : view.log.event(subject, at));
    events.push({
      type,
      ...(type === "deleted" && { erased: change.type === "task.delete" }),
      task_id: subject,
      ...idsOf(view, row),
      ...(await presentActor(view, landed, names)),
      changed: await changedBy(landed),
      task: tasks.get(subject) ?? null,
      entry: event && isActivity(event) ? await presentEntry(view, event, names) : null,
      created_at: landed.time,
      cursor: [...at, (await view.log.hashAt(at[0] - 1))?.slice(0, 16)].join("."),
    });
  }
  return events;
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
    const events = await project.readLocal((view) => presentEvents(view, changes.filter(isNew)));
    for (const event of events) if (!signal?.aborted) yield event;
  }
}
