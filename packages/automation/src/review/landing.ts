import {
  type Context,
  fail,
  type NextStep,
  nameOf,
  type Project,
  type ProjectView,
  presentTask,
  resolveTask,
  type Task,
} from "@openmates/sdk";
import { heedsDevice, readComputer, requireHeeded } from "../computer/description.ts";
import { localRunner } from "../computer/local-runner.ts";
import { type Presence, readPresence } from "../computer/presence.ts";
import { landedIds, newestRun, orderIntent, RUN, readRun, type StoredRun, stateOf } from "../records/run.ts";
import type { ApprovedTask, LandingQueue, LandingReview, QueueItem } from "../results/landing.ts";
import { downloadText } from "../runs/blobs.ts";
import { mayDecide } from "../trust/roles.ts";
import { holdsQueue, isLanding, type QueueEntry, readQueues } from "./queue.ts";
import { runUnderReview } from "./record.ts";

type Standing = Pick<QueueItem, "state" | "reason" | "next">;

const RETRY: NextStep = { purpose: "To check again now", operation: "tasks.queue", input: { retry: true } };

function standingOf(view: ProjectView, entry: QueueEntry, ahead: QueueEntry | undefined, offline?: string): Standing {
  const { after, delay, base } = entry;
  const waiting = (reason: string): Standing => ({ state: "waiting", reason, next: null });
  if (after.length > 0)
    return waiting(`It lands after ${after.map((task) => nameOf(view, task)).join(", ")}, on which it depends.`);
  if (delay?.paused) return { state: "paused", reason: delay.reason, next: RETRY };
  if (offline) {
    const next = { purpose: "To start one, on that computer", operation: "runner.start" };
    return { ...waiting(`${delay ? `${delay.reason} ` : ""}It waits for ${offline}, where no runner is up.`), next };
  }
  if (delay) return waiting(delay.reason);
  if (ahead) return waiting(`It lands after ${nameOf(view, ahead.task)}, which was approved before it.`);
  return { state: "landing", reason: `It is its turn to be merged into ${base}.`, next: null };
}

async function presentQueues(view: ProjectView, presence: Map<string, Presence>): Promise<QueueItem[]> {
  const items: QueueItem[] = [];
  const queues = new Map<string, { length: number; last?: QueueEntry }>();
  for (const entry of await readQueues(view)) {
    const { task, run, base, delay } = entry;
    const { length, last } = queues.get(entry.queue) ?? { length: 0 };
    const [{ name }, isUp] = [await readComputer(view, run.computer), isLanding(presence.get(run.computer))];
    items.push({
      task_id: task.id,
      ...landedIds(view, task),
      title: task.card.title,
      base,
      computer: name,
      position: length + 1,
      ...standingOf(view, entry, last, isUp ? undefined : name),
      output: delay?.paused?.output ?? null,
    });
    queues.set(entry.queue, { length: length + 1, last: isUp && holdsQueue(entry) ? entry : last });
  }
  return items;
}

/** Has this computer land these tasks, or waits while its runner does. */
export async function attendLandings(context: Context, tasks: string[]): Promise<void> {
  const [runner, project] = [await localRunner(context.session), await context.project()];
  for (const id of tasks) {
    const task = await project.readLocal((view) => view.task(id));
    if (task?.card.merge === "pending") await runner?.attend(context, id, ["merge", "land"]);
  }
}

/** On the computer that has the work, a review need not wait for a runner to look at the base. */
export async function refreshOutlook(project: Project, id: string): Promise<void> {
  const runner = await localRunner(project.session);
  const run = await project.read(async (view) => {
    const task = await resolveTask(view, id);
    return task.card.merge === "pending" ? undefined : runUnderReview(view, task);
  });
  if (!run?.work || run.computer !== project.session.device.id) return;
  await runner?.updateOutlook(project, run.task).catch(({ message }: Error) => {
    project.session.notify("warning", `Whether it still merges cleanly is not known. ${message}`);
  });
}

export async function listQueue({ retry }: { retry?: boolean }, context: Context): Promise<LandingQueue> {
  const project = await context.project();
  if (retry) {
    let own: string[] = [];
    await project.land(async (view) => {
      if (!(await mayDecide(view, view.account))) fail("FORBIDDEN", "Only an owner or a member can ask for that.");
      const entries = await readQueues(view);
      for (const { run, delay } of entries) if (delay) await requireHeeded(view, run.computer);
      own = entries.flatMap(({ run }) => (run.computer === view.device ? run.task : []));
      return entries.flatMap(({ run, delay }) => (delay ? orderIntent(run, { type: "recheck" }) : []));
    });
    await attendLandings(context, own);
  }
  const presence = await readPresence(project);
  return { items: await project.read((view) => presentQueues(view, presence)) };
}

/** @param withText - Whether to fetch the text of what has changed since the last approval. */
export async function presentLanding(
  project: Project,
  run: StoredRun | undefined,
  { isPending, withText }: { isPending: boolean; withText?: boolean },
  presence: Map<string, Presence>,
): Promise<LandingReview> {
  const items = isPending ? await project.readLocal((view) => presentQueues(view, presence)) : [];
  const outlook = run?.outlook?.commit === run?.commit ? run?.outlook : null;
  const since = outlook?.sinceApproval;
  const text = run && since && withText ? await downloadText(project, RUN.subject(run.id), since.diff.text) : null;
  return {
    queue: items.find(({ task_id }) => task_id === run?.task) ?? null,
    conflicts: run?.merge?.state === "merged" ? [] : (outlook?.conflicts ?? []),
    merge_output: (!isPending && run?.merge?.state === "failed" && run.feedback?.output) || null,
    since_approval: since ? { commit: since.commit, diff: { ...since.diff, text } } : null,
  };
}

async function awaitsOwner(view: ProjectView, run: StoredRun): Promise<ApprovedTask["not_merged"]> {
  const { name, ownerName } = await readComputer(view, run.computer);
  const message = `It waits for ${ownerName}, since ${name} does not trust this browser yet.`;
  return { failed: false, message, next: null };
}

async function whyNotMerged(
  view: ProjectView,
  run: StoredRun,
  item: QueueItem | undefined,
  isServed: boolean,
): Promise<ApprovedTask["not_merged"]> {
  // An untrusted browser's approval stands in the queue only until its computer has seen it.
  const isHeeded = await heedsDevice(view, run.computer, view.device);
  if (item && isHeeded) return { failed: item.state === "paused", message: item.reason, next: item.next };
  const task = await view.task(run.task);
  if (!task || task.status === "done" || run.merge?.state === "merged") return undefined;
  const step = (purpose: string, operation: string): NextStep => ({
    purpose,
    operation,
    input: { id: nameOf(view, task) },
  });
  const error = (run.merge?.state === "failed" && run.merge.error) || undefined;
  if (run.sentBack) {
    const newest = await newestRun(view, task.id);
    const waits = !isServed && !!newest && (await stateOf(view, newest, task)) === "queued";
    const next = waits ? step("No runner is up, so to start it", "tasks.run") : step("To follow it", "runs.show");
    return { failed: true, message: `${error} It went back to its agent.`, next };
  }
  const next = step("To see how it stands", "tasks.review");
  if (task.status !== "awaiting_approval") return { failed: true, message: `It is now ${task.status}.`, next };
  if (error && task.card.merge === "failed") return { failed: true, message: error, next };
  if (!isHeeded) return awaitsOwner(view, run);
  return { failed: false, message: "It waits for the owner of its computer.", next };
}

/** The tasks as they now stand. `runs` has the run whose commit was approved, since a newer one may have begun. */
export async function presentApproved(
  project: Project,
  tasks: Task[],
  runs: Map<string, string>,
): Promise<ApprovedTask[]> {
  const presence = await readPresence(project);
  return project.readLocal(async (view) => {
    const items = await presentQueues(view, presence);
    const presented: ApprovedTask[] = [];
    for (const approved of tasks) {
      const [id, task] = [runs.get(approved.task_id), await view.task(approved.task_id)];
      const run = id === undefined ? undefined : await readRun(view, id);
      const item = items.find(({ task_id }) => task_id === approved.task_id);
      const not_merged = run && (await whyNotMerged(view, run, item, !!presence.get(run.computer)?.serving));
      presented.push({
        ...(task && run ? await presentTask(view, task) : approved),
        ...(not_merged && { not_merged }),
      });
    }
    return presented;
  });
}
