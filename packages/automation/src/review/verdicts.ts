import {
  type Context,
  changeTasks,
  fail,
  type Intent,
  memberName,
  nameOf,
  type OneOrMany,
  type ProjectView,
  roleOf,
  suggest,
  type Task,
  type TaskEdit,
  type TaskSummary,
} from "@openmates/sdk";
import { localRunner } from "../computer/local-runner.ts";
import { newestRun, newRunIntent, orderIntent, type StoredRun } from "../records/run.ts";
import type { ApprovedTask } from "../results/landing.ts";
import { likeRun } from "../runs/send.ts";
import { heldApproval, openApprovals } from "./approvals.ts";
import { attendLandings, presentApproved } from "./landing.ts";
import { runUnderReview, submissionOf } from "./record.ts";
import { requireSeen } from "./seen.ts";

const SHORTEST_COMMIT = 7;

interface Verdict {
  id: string | string[];
  message?: string;
  asAssignee?: boolean;
}

/** Refuses if a commit was named, and the run's is another. */
export function requireCommit(run: StoredRun | undefined, name: string, commit: string | undefined): void {
  const wanted = commit?.trim().toLowerCase();
  if (wanted === undefined) return;
  if (wanted.length < SHORTEST_COMMIT) fail("USAGE", `A commit has at least ${SHORTEST_COMMIT} digits.`);
  const advice = suggest("Look again", "tasks.review", { id: name });
  if (!run?.commit?.startsWith(wanted))
    fail("VERSION_CONFLICT", `The commit that ${name} would merge is not ${commit}.`, advice);
}

type Approval = Omit<Verdict, "id"> & { commit?: string; skipMerge?: boolean };

/** Says so if a run has left work that is not merged, and there is no commit whose approval would merge it. */
export async function whyStranded(view: ProjectView, task: TaskSummary): Promise<string | undefined> {
  if (task.status !== "awaiting_approval" || !task.card.merge || (await runUnderReview(view, task))?.commit)
    return undefined;
  return `${nameOf(view, task)} has work that is not merged, and no run has handed it in. Reject it and run it again to merge that.`;
}

/** Finishes a task or, if its work is a commit, orders the merge that will. */
export async function approvalEdit(
  view: ProjectView,
  task: TaskSummary,
  input: Approval,
  index?: number,
): Promise<TaskEdit> {
  const { message, commit, skipMerge } = input;
  const name = nameOf(view, task);
  const run = await runUnderReview(view, task);
  requireCommit(run, name, commit);
  const stranded = !skipMerge && (await whyStranded(view, task));
  if (stranded)
    fail(
      "INVALID_STATE",
      stranded,
      suggest("To finish it without that work", "tasks.approve", { id: name, skipMerge: true }),
    );
  if (!run?.commit || run.merge?.state === "merged" || skipMerge) {
    return { action: "approve", status: "done", message, set: { merge: null } };
  }
  // The rules see no approval in what follows, so their checks are made here, and again by the run's computer.
  if ((await roleOf(view)) === "agent" || input.asAssignee)
    fail("FORBIDDEN", "An AI cannot approve work. A person must.");
  const approved = `Approved ${run.commit.slice(0, 12)} for merging.`;
  const also: Intent[] = [orderIntent(run, { type: "merge", commit: run.commit, index })];
  return { set: { merge: "pending" }, message: message ? `${approved}\n\n${message}` : approved, also };
}

export async function approve(input: Verdict & Approval, context: Context): Promise<OneOrMany<ApprovedTask>> {
  const { message, commit, skipMerge, ...change } = input;
  const held = new Set<string>();
  /** By task, in the order in which they were named. */
  const runs = new Map<string, string>();
  async function editFor(task: TaskSummary, view: ProjectView): Promise<TaskEdit> {
    const submission = task.status === "awaiting_approval" && (await submissionOf(view, task));
    if (submission && commit === undefined && !skipMerge) await requireSeen(view, task, submission);
    const edit = await approvalEdit(view, task, input, [...new Set([...runs.keys(), task.id])].indexOf(task.id));
    const run = submission && edit.also && submission.run;
    if (run) runs.set(task.id, run.id);
    // An approval stands until a merge answers it, so a second one from this device adds nothing.
    if (!run || !(await openApprovals(view, run, task)).some(({ device }) => device === view.device)) return edit;
    if (await heldApproval(view, run, task)) {
      const owner = await memberName(view, run.owner);
      held.add(`You have approved ${nameOf(view, task)} already. The merge waits for ${owner}, whose computer it is.`);
    }
    return { message };
  }
  const approved = await changeTasks(context, change, editFor, { queue: false });
  for (const notice of held) context.session.notify("info", notice);
  const project = await context.project();
  const all = [approved].flat() as Task[];
  const own: string[] = [];
  for (const { task_id: id } of all) {
    const run = await project.readLocal((view) => newestRun(view, id));
    if (run?.computer !== project.session.device.id) continue;
    if (run.commit) own.push(id);
    else await (await localRunner(project.session))?.tidyUnchanged(project, id);
  }
  await attendLandings(context, own);
  const tasks = runs.size > 0 ? await presentApproved(project, all, runs) : all;
  return typeof input.id === "string" ? (tasks[0] as ApprovedTask) : tasks;
}

export async function reject(input: Verdict & { message: string }, context: Context): Promise<OneOrMany<Task>> {
  const offeredHere = new Set<string>();
  async function editFor(task: TaskSummary, view: ProjectView): Promise<TaskEdit> {
    const run = await runUnderReview(view, task);
    if (run?.pullRequest && run.computer === view.device) offeredHere.add(task.id);
    const also = run ? [await newRunIntent(view, task.id, likeRun(run, "rejection", true))] : [];
    const set = task.card.merge && { merge: "unmerged" as const };
    return { action: "reject", status: "in_progress", message: input.message, set, also };
  }
  const rejected = await changeTasks(context, input, editFor, { queue: false });
  // The forge's merge queue would go on with it, even if no runner is up.
  for (const id of offeredHere) await (await localRunner(context.session))?.attend(context, id, ["merge"]);
  return rejected;
}
