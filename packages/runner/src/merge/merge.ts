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
import { mergeIntoBase } from "./methods.ts";
import { wasMergedOnForge } from "./on-forge.ts";
import { causeOf } from "./publish.ts";
import { remoteAfter } from "./reviewed.ts";

interface Merging extends HandIn {
  task: TaskSummary;
  name: string;
  /** The entry of the approval, or zero. */
  order: number;
}

async function readMerging(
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
async function recordMerge(runtime: Runtime, merging: Merging, message: string, failure?: unknown): Promise<void> {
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
      run: { ...remoteAfter(failure), merge: { state: error ? "failed" : "merged", order, error } },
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

/** Merges exactly the commit that was approved. Every step can be repeated after a crash. */
export async function mergeApproved(runtime: Runtime, taskId: string): Promise<void> {
  const merging = await runtime.project.read((view) => readMerging(view, runtime, taskId));
  if (!merging?.order) return;
  const { run, commit, work, name } = merging;
  let kept: string;
  try {
    if (!(await mergeIntoBase(runtime, merging, name))) return;
    kept = await cleanUp(repositoryOf(runtime, run), merging, runtime.settings.deleteBranch);
  } catch (error) {
    const advice = `Nothing is lost. Approve ${name} again to retry, or reject it to have the agent bring it up to date.`;
    return recordMerge(runtime, merging, `The merge failed. ${causeOf(error)}\n\n${advice}`, error);
  }
  await recordMerge(runtime, merging, `Merged ${commit.slice(0, 12)} into ${work.base}.${kept}`);
}

/** Finishes a task whose pull request someone merged on the forge. */
export async function followPullRequest(runtime: Runtime, taskId: string): Promise<void> {
  const merging = await runtime.project.readLocal((view) => readMerging(view, runtime, taskId));
  const outcome = merging && (await wasMergedOnForge(runtime, merging));
  if (!merging || outcome?.state !== "merged") return;
  const deletesBranch = runtime.settings.deleteBranch && outcome.holdsAll;
  const kept = await cleanUp(repositoryOf(runtime, merging.run), merging, deletesBranch);
  await recordMerge(runtime, merging, `Its pull request was merged.${kept}`);
}

/** Records that an approval waits for this computer's owner, so that no device goes on saying "merge pending". */
export async function holdApproval(runtime: Runtime, taskId: string): Promise<void> {
  await applyDecision<Decision>(runtime, async (view) => {
    const task = await view.task(taskId);
    const run = task && (await submissionOf(view, task))?.run;
    const order = run && (await pendingMerge(view, run, task));
    if (!order || (await obeyedMerge(view, run, task, runtime.settings.trust))) return undefined;
    const notice: Transition["notice"] = [
      "approval",
      `${await memberName(view, order.account)} approved it, and the merge waits for you.`,
    ];
    return { run, transition: { run: { heldApproval: order.seq }, task: { set: { merge: "unmerged" } }, notice } };
  });
}
