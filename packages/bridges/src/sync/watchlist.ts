// Which tasks and tickets a round looks at, beyond those that the service lists as changed.
import { isClosed, type ProjectView, subjectOf } from "@openmates/sdk";
import type { Round } from "./pull.ts";
import { readOwn } from "./push.ts";
import type { Checkpoint } from "./settings.ts";
import { type SyncedTask, syncRecord } from "./state.ts";

const MOST_UNDER_WAY = 10;
const MOST_SWEPT = 1000;
const SENT_ON = ["task.update", "task.restore", "comment.add", "comment.edit"];

async function syncedIds(view: ProjectView, after = "", limit?: number): Promise<string[]> {
  return (await syncRecord.list(view, { after, limit, deleted: true })).map(([id]) => id);
}

/** The tasks that changed after `head`: all that have tickets, if that is no longer in the log. */
export async function changedTasks(view: ProjectView, head: Checkpoint["head"]): Promise<Iterable<string>> {
  if (!head || !(await view.contains(head))) return syncedIds(view);
  const tasks = new Set<string>();
  for await (const commits of view.changesSince(head.seq)) {
    for (const [, { changes }] of commits) {
      // A task that is made together with its sync record is in step.
      const made = new Set(changes.flatMap((change) => (change.type === "task.create" ? change.task : [])));
      for (const change of changes) {
        const isState = change.type === "record.put" && change.kind === syncRecord.kind;
        const task = isState ? change.id : subjectOf(change);
        if ((isState || SENT_ON.includes(change.type)) && !made.has(task)) tasks.add(task);
      }
    }
  }
  return tasks;
}

/** Tasks whose tickets are likeliest to get a comment: questions first, then the most recently changed. */
export async function tasksUnderWay(view: ProjectView, round: Round): Promise<SyncedTask[]> {
  const tasks = await view.select({ buckets: ["blocked", "in_progress", "awaiting_approval"] });
  tasks.sort((a, b) => Number(b.status === "blocked") - Number(a.status === "blocked") || b.updatedAt - a.updatedAt);
  const found: SyncedTask[] = [];
  for (const { id, card } of tasks) {
    const synced = card.aliases && (await readOwn(view, round, id));
    if (synced && found.push(synced) === MOST_UNDER_WAY) break;
  }
  return found;
}

/** The next few open tasks in turn, and where to go on from. */
export async function tasksToSweep(
  view: ProjectView,
  round: Round,
  after = "",
): Promise<[SyncedTask[], after: string]> {
  const found: SyncedTask[] = [];
  const ids = await syncedIds(view, after, MOST_SWEPT);
  for (const id of ids) {
    const synced = await readOwn(view, round, id);
    if (synced && !isClosed(synced.task.status) && found.push(synced) === round.adapter.sweep.tickets)
      return [found, id];
  }
  return [found, ids.length === MOST_SWEPT ? (ids.at(-1) as string) : ""];
}
