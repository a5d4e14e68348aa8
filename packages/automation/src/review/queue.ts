import { isClosed, type ProjectView, type TaskSummary } from "@openmates/sdk";
import type { Presence } from "../computer/presence.ts";
import { DEFAULT_FOLDER } from "../computer/settings.ts";
import type { StoredRun } from "../records/run.ts";
import { mayDecide } from "../trust/roles.ts";
import { openApprovals } from "./approvals.ts";
import { runUnderReview } from "./record.ts";

/** Approved work that has yet to land. */
export interface QueueEntry {
  task: TaskSummary;
  run: StoredRun;
  base: string;
  /** The same for all work that goes to one base, on whichever computer. */
  queue: string;
  /** Where its first approval stands in the log. */
  place: [entry: number, index: number];
  /** The entry of the newest order to land it. */
  order: number;
  /** The open tasks that it depends on. */
  after: TaskSummary[];
  /** What its computer has found since that order, if that holds it up. */
  delay: StoredRun["delay"];
}

/** The open tasks that must be closed before this work lands. */
export async function openDependencies(view: ProjectView, task: TaskSummary, run: StoredRun): Promise<TaskSummary[]> {
  const ids = new Set([...(task.derived.dependsOn ?? []), ...(run.work?.stackedOn.map(({ task }) => task) ?? [])]);
  return (await view.tasks([...ids])).filter(({ status }) => !isClosed(status));
}

async function entryOf(view: ProjectView, task: TaskSummary): Promise<QueueEntry | undefined> {
  const run = await runUnderReview(view, task);
  if (!run?.work || run.merge?.state === "merged") return undefined;
  const approvals = (await openApprovals(view, run, task)).filter(({ seq }) => seq > run.heldApproval);
  const [newest, first] = [approvals[0], approvals.at(-1)];
  if (!newest || first?.type !== "merge") return undefined;
  let order = newest.seq;
  for (const { type, seq, account } of run.orders)
    if (type === "recheck" && seq > order && (await mayDecide(view, account))) order = seq;
  const { base } = run.work;
  // Release 0.1.0 stored no remote, so its work is never taken for local.
  const owner = run.text && !run.remote ? run.computer : null;
  return {
    task,
    run,
    base,
    queue: JSON.stringify([owner, run.folder ?? DEFAULT_FOLDER, base]),
    place: [first.seq, first.index ?? 0],
    order,
    after: await openDependencies(view, task, run),
    delay: run.delay?.order === order ? run.delay : null,
  };
}

/** All queues' entries, in the order of approval. It rests on the log alone, so every computer finds the same order. */
export async function readQueues(view: ProjectView): Promise<QueueEntry[]> {
  const entries: QueueEntry[] = [];
  for (const task of await view.select({
    buckets: ["awaiting_approval"],
    where: ({ card }) => card.merge === "pending",
  }))
    entries.push(...[(await entryOf(view, task)) ?? []].flat());
  return entries.sort((a, b) => a.place[0] - b.place[0] || a.place[1] - b.place[1] || (a.task.id < b.task.id ? -1 : 1));
}

/** Whether later approvals wait for this one, so long as its computer is up. */
export const holdsQueue = ({ after, delay }: QueueEntry): boolean => after.length === 0 && (delay?.holds ?? true);

/** Whether anything on that computer is landing approved work. */
export const isLanding = (presence: Presence | undefined): boolean => !!(presence?.serving || presence?.landing);
