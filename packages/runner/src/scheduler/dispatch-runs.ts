import { orderIntent, readRun, type StoredRun } from "@openmates/automation/records/run";
import { isOpen } from "@openmates/automation/states";
import { editIntents, type Project, type ProjectView, settledNow } from "@openmates/sdk";
import { executeJob } from "../job/execute.ts";
import { Job } from "../job/job.ts";
import { losing } from "../job/unmerged.ts";
import { applyDecision } from "../runs/transitions.ts";
import { type HeldLease, taskLease } from "../system/leases.ts";
import { liftsAt } from "./admission.ts";
import { decideOpenRun, decideReadyTask, type RunDecision } from "./decide.ts";
import { type DueWork, isLost } from "./due-work.ts";
import type { Pass } from "./workers.ts";

/** Beyond this many unanswered requests, no more of other people's tasks are put to the owner. */
const MOST_REQUESTS = 20;
/** While no slot is free, a run that waits for one is decided anew this seldom, unless it changes or gets an order. */
const BACKLOG_MS = 5000;

type Decide = (view: ProjectView) => Promise<RunDecision | undefined>;

/** Decides from the replica, and once more under the lease and inside the write, where no race can come between. */
async function dispatch(pass: Pass, taskId: string, decide: Decide): Promise<RunDecision | undefined> {
  const { runtime, load, workers } = pass;
  const name = taskLease(runtime.project.id, taskId);
  const first = pass.isFree(name) ? await runtime.project.readLocal(decide) : undefined;
  if (first?.wait?.until) workers.wakeups.wakeWithin((first.wait.until - load.now) * 1000);
  if (first?.wait?.passing) workers.wakeups.expecting = true;
  if (first?.wait?.passing && load.freeSlots <= 0) workers.wantSlot();
  if (!first?.transition) return first;

  let onEnd = (): void => {};
  const written = new Promise<void>((resolve) => {
    onEnd = resolve;
  });
  const work = async (lease: HeldLease): Promise<void> => {
    const landed = await applyDecision(runtime, async (view) => {
      const decision = await decide(view);
      // No slot was taken unless the first decision was to begin.
      return decision?.begins && !first.begins ? undefined : decision;
    });
    if (!landed?.begins) return;
    const job = new Job(runtime, lease, landed.taskName, landed.run, landed.task);
    load.freeSlots--;
    workers.jobs.add(job);
    onEnd();
    if (runtime.signal.aborted) job.halt("shutdown");
    await executeJob(job, landed.task).finally(() => workers.jobs.delete(job));
  };
  // The next decision must see this one's write.
  if (await workers.start(runtime, name, work, { needsSlot: !!first.begins, onEnd })) await written;
  return first;
}

/** Takes the next step for each open run of this computer, and then picks up ready tasks. */
export async function dispatchRuns(pass: Pass, { own, offers }: DueWork): Promise<void> {
  const { runtime, load, workers } = pass;
  for (const { id, task, agent, notBefore, limitedAt, seq, orders } of own) {
    const limit = { notBefore, limitedAt };
    if (agent && liftsAt(limit, load.now) > liftsAt(load.limitedUntil.get(agent), load.now))
      load.limitedUntil.set(agent, limit);
    const backlog = `backlog ${id} ${seq} ${orders.length}`;
    if (load.freeSlots <= 0 && !workers.wakeups.isDue(backlog)) {
      workers.wantSlot();
      continue;
    }
    const decision = await dispatch(pass, task, async (view) => {
      const run = await readRun(view, id);
      return run && isOpen(run.state) ? decideOpenRun({ view, runtime, load }, await view.task(task), run) : undefined;
    });
    if (decision?.wait?.passing && !decision.transition) workers.wakeups.backOff(backlog, BACKLOG_MS);
  }
  let requests = own.filter(({ state }) => state === "needs_approval").length;
  for (const { id } of offers) {
    const decision = await dispatch(pass, id, async (view) => {
      const task = await view.task(id);
      const decision = task?.status === "todo" ? await decideReadyTask({ view, runtime, load }, task) : undefined;
      return decision?.transition?.run.approval && requests >= MOST_REQUESTS ? undefined : decision;
    });
    if (decision?.transition?.run.approval) requests++;
    if (decision?.wait?.passing && load.freeSlots <= 0) break;
  }
}

/** Fails the task of another computer's run that has gone silent. Only that computer can write the run itself. */
export async function markLost(project: Project, { id }: StoredRun): Promise<void> {
  const now = await settledNow(project.session);
  return project.land(async (view, newId) => {
    const run = await readRun(view, id);
    const task = run && (await view.task(run.task));
    if (!run || !task || !(await isLost(view, run, now))) return [];
    const lost = losing(run, "The run is lost: its computer has said nothing since well past its time limit.");
    const edit = { ...lost.task, also: [orderIntent(run, { type: "lost" })] };
    return editIntents(view, task, edit, { caller: undefined, newId });
  });
}
