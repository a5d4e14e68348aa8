import { readRun } from "@openmates/automation/records/run";
import { obeyedMerge, pendingMerge } from "@openmates/automation/review/approvals";
import { runUnderReview, submissionOf } from "@openmates/automation/review/record";
import { mayDecide } from "@openmates/automation/trust/roles";
import { editIntents, memberName, nameOf, type ProjectView, type TaskEdit, type TaskSummary } from "@openmates/sdk";
import { type RunnerConfig, repositoryOf } from "../config/config.ts";
import type { Runtime } from "../runs/runtime.ts";
import { applyDecision, type Decision, type Transition, transitionIntents } from "../runs/transitions.ts";
import { cleanUp } from "./clean-up.ts";
import { type HandIn, readHandIn } from "./hand-in.ts";
import { watchPullRequest } from "./on-forge.ts";
import { causeOf } from "./publish.ts";
import { remoteAfter } from "./reviewed.ts";
import { FORGE_REASON, sendBack } from "./send-back.ts";

export interface Merging extends HandIn {
  task: TaskSummary;
  name: string;
  /** The entry of the approval, or zero. */
  order: number;
}

export async function readMerging(
  view: ProjectView,
  { settings }: RunnerConfig,
  taskId: string,
): Promise<Merging | undefined> {
  const task = await view.task(taskId);
  const run = task && (await runUnderReview(view, task));
  const handIn = run && run.merge?.state !== "merged" ? await readHandIn(view, run) : undefined;
  if (!task || !run || !handIn) return undefined;
  const order = (await obeyedMerge(view, run, task, settings.trust))?.seq ?? 0;
  return { ...handIn, task, name: nameOf(view, task), order };
}

/** Tells the run and its task how the merge went, and closes the task if it worked. */
export async function recordMerge(
  runtime: Runtime,
  merging: Merging,
  message: string,
  failure?: unknown,
): Promise<void> {
  const {
    order,
    name,
    task: { card },
  } = merging;
  const error = failure ? causeOf(failure) : null;
  await runtime.project.land(async (view, newId) => {
    const [run, task] = [await readRun(view, merging.run.id), await view.task(merging.task.id)];
    if (!run || !task) return [];
    const closes = !error && task.status === "awaiting_approval" && (await mayDecide(view, view.account));
    const more = error || closes ? "" : " Approve the task once more to close it.";
    const noted: Transition = {
      run: {
        ...remoteAfter(failure),
        delay: null,
        feedback: null,
        merge: { state: error ? "failed" : "merged", order, error },
      },
      task: { message: message + more, set: closes ? undefined : { merge: error ? "failed" : null } },
    };
    // A person approved the merge, so closing the task is not the agent's act.
    const closing: TaskEdit = { action: "approve", status: "done", set: { merge: null } };
    return [
      ...(await transitionIntents(view, runtime, { run, transition: noted }, newId)),
      ...(closes ? await editIntents(view, task, closing, { caller: undefined, newId }) : []),
    ];
  });
  runtime.announce({ event: error ? "failed" : "merged", task: name, title: card.title, message });
}

/** Finishes a task whose pull request someone merged on the forge, or sends it back with what was found there. */
export async function followPullRequest(runtime: Runtime, taskId: string): Promise<void> {
  const merging = await runtime.project.readLocal((view) => readMerging(view, runtime, taskId));
  const outcome = merging && (await watchPullRequest(runtime, merging));
  if (merging && outcome?.state === "send_back")
    return sendBack(runtime, merging.run.id, { reason: FORGE_REASON, output: outcome.message }, merging.commit);
  if (!merging || outcome?.state !== "merged") return;
  const deletesBranch = runtime.settings.deleteBranch && outcome.holdsAll;
  const kept = await cleanUp(repositoryOf(runtime, merging.run), merging, deletesBranch);
  await recordMerge(runtime, merging, `Its pull request was merged.${kept}`);
}

/**
 * Records that an approval waits for this computer's owner, so that no device goes on saying "merge pending", or that
 * it no longer does, so that it joins the queue.
 */
export async function holdApproval(runtime: Runtime, taskId: string): Promise<void> {
  await applyDecision<Decision>(runtime, async (view) => {
    const task = await view.task(taskId);
    const run = task && (await submissionOf(view, task))?.run;
    if (!run) return undefined;
    if (await obeyedMerge(view, run, task, runtime.settings.trust))
      return { run, transition: { run: { heldApproval: 0 }, task: { set: { merge: "pending" } } } };
    const order = await pendingMerge(view, run, task);
    if (!order) return undefined;
    const notice: Transition["notice"] = [
      "approval",
      `${await memberName(view, order.account)} approved it, and the merge waits for you.`,
    ];
    return { run, transition: { run: { heldApproval: order.seq }, task: { set: { merge: "unmerged" } }, notice } };
  });
}
