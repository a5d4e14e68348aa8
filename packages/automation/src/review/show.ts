import {
  AI_NAMES,
  type Context,
  fail,
  isFuture,
  memberName,
  nameOf,
  type ProjectView,
  presentTask,
  resolveTask,
  retryWith,
  type TaskSummary,
} from "@openmates/sdk";
import { requireHeeded } from "../computer/description.ts";
import { localRunner } from "../computer/local-runner.ts";
import { readPresence } from "../computer/presence.ts";
import { orderIntent, RUN, type StoredRun } from "../records/run.ts";
import type { Publication, Review, VerificationReport } from "../results/review.ts";
import { downloadText } from "../runs/blobs.ts";
import { presentRun } from "../runs/present.ts";
import { noteShown } from "../runs/shown.ts";
import { heldApproval, pendingMerge } from "./approvals.ts";
import { presentLanding, refreshOutlook } from "./landing.ts";
import { lineComments } from "./line-comments.ts";
import { localWork } from "./moved-branch.ts";
import {
  presentRequest,
  REPORT,
  REPORT_SECONDS,
  readReport,
  runWasErased,
  type StoredReport,
  type Submission,
  submissionOf,
  textOf,
} from "./record.ts";

/** How long after a submission its report may take to begin. */
const BEGIN_SECONDS = 30;

export async function findSubmission(view: ProjectView, id: string): Promise<[TaskSummary, Submission]> {
  const task = await resolveTask(view, id);
  const submission = await submissionOf(view, task);
  if (submission) return [task, submission];
  return fail("INVALID_STATE", `${nameOf(view, task)} has not been submitted, so there is nothing to review.`);
}

async function presentReport(
  view: ProjectView,
  { run, time }: Submission,
  report: StoredReport | undefined,
  now: number,
): Promise<VerificationReport> {
  const asked = run?.orders.findLast(({ type, seq }) => type === "report" && seq > (report?.seq ?? 0));
  const isOver = (began: number, seconds: number): boolean => now - began > seconds || isFuture(began, now);
  const nothing = { written_by: null, error: null, content: null };
  if (asked || !report) {
    const late = isOver(asked?.time ?? time, run ? REPORT_SECONDS : BEGIN_SECONDS);
    return late ? { ...nothing, state: "failed", error: "No computer has begun it." } : { ...nothing, state: "making" };
  }
  if (report.state === "making" && isOver(report.time, REPORT_SECONDS + BEGIN_SECONDS)) {
    return { ...nothing, state: "failed", error: "The computer that began it never finished." };
  }
  const { state, agent, account, error = null, content = null } = report;
  const written_by = agent ? `${AI_NAMES[agent]}, for ${await memberName(view, account)}` : null;
  return { state, written_by, error, content };
}

async function presentMerge(view: ProjectView, run: StoredRun, task: TaskSummary): Promise<Review["merge"]> {
  if (run.merge?.state !== "merged" && (await pendingMerge(view, run, task))) return { state: "pending", error: null };
  return { state: run.merge?.state ?? "unmerged", error: run.merge?.error ?? null };
}

function presentPublication(run: StoredRun | undefined): Publication | null {
  if (!run?.commit || !run.work) return null;
  const published = run.published ? run.published.commit === run.commit : !!run.pullRequest;
  // Release 0.1.0 did not store the remote, so its work is never called local.
  const local = !!run.text && !run.remote;
  const onlyPushed = published && !run.pullRequest && !run.answer?.error;
  const opens_pull_request = !!run.pullRequest || (onlyPushed ? false : run.forge);
  return { ...textOf(run, run.work), base: run.work.base, remote: run.remote, local, published, opens_pull_request };
}

async function reportAgain(ids: string[], context: Context): Promise<void> {
  const project = await context.project();
  const byHand: string[] = [];
  for (const id of ids) {
    const [task, { run }] = await project.read((view) => findSubmission(view, id));
    if (run) await reportOnRunAgain(task, run, context);
    else byHand.push(task.id);
  }
  if (byHand.length === 0) return;
  const runner = await localRunner(context.session);
  if (!runner) fail("NOT_CONFIGURED", "Only a computer can report on work that no run did.");
  await runner.writeReports(project, byHand, context.signal);
}

async function reportOnRunAgain(task: TaskSummary, run: StoredRun, context: Context): Promise<void> {
  const project = await context.project();
  if (task.status !== "awaiting_approval")
    fail("INVALID_STATE", `The task is ${task.status}, so its report cannot be made again.`);
  await project.land(async (view) => {
    await requireHeeded(view, run.computer);
    return [orderIntent(run, { type: "report" })];
  });
  if (run.computer === project.session.device.id)
    await (await localRunner(context.session))?.attend(context, task.id, ["report"]);
}

/** @param isRead - Whether the user is shown the work, so that an approval which names no commit covers it. */
export async function review(
  input: { id: string; diff?: boolean; sinceApproval?: boolean; retry?: boolean; also?: string[] },
  context: Context,
  { isRead = true } = {},
): Promise<Review> {
  const project = await context.project();
  if (input.also?.length && !input.retry)
    fail("USAGE", "also names more reports to make again.", {
      field: "also",
      ...retryWith("To make them", { retry: true }),
    });
  if (input.retry) await reportAgain([input.id, ...(input.also ?? [])], context);
  await refreshOutlook(project, input.id);
  const presence = await readPresence(project);
  const { shown, run, seq, diff, subject, unbegun } = await project.read(async (view) => {
    const [task, submission] = await findSubmission(view, input.id);
    const { run } = submission;
    const report = await readReport(view, task.id, submission);
    const held = run && (await heldApproval(view, run, task));
    const shown = {
      task: await presentTask(view, task),
      run: run ? await presentRun(view, { run, task }, presence) : null,
      run_erased: await runWasErased(view, task, submission),
      commit: run?.commit ?? null,
      publication: presentPublication(run),
      left_out: run?.leftOut ?? [],
      request: run ? await presentRequest(view, run, task) : null,
      line_comments: await lineComments(view, task.id, submission),
      check: run?.check ?? null,
      report: await presentReport(view, submission, report, context.session.now()),
      merge: run?.commit ? await presentMerge(view, run, task) : null,
      reviewer: task.card.reviewer ? await memberName(view, task.card.reviewer) : null,
      held_approval: held ? { approved_by: await memberName(view, held.account) } : null,
    };
    const unbegun = !run && !report && submission.account === view.account ? task : undefined;
    const [diff, subject] = run ? [run.diff, RUN.subject(run.id)] : [report?.diff, REPORT.subject(task.id)];
    return { shown, run, seq: submission.seq, unbegun, diff, subject };
  });
  const runner = unbegun && (await localRunner(context.session));
  await runner?.requireReportWriter(project, unbegun as TaskSummary).catch(({ message }: Error) => {
    shown.report = { ...shown.report, state: "failed", error: message };
  });
  const text = diff && input.diff ? await downloadText(project, subject, diff.text) : null;
  if (isRead)
    await noteShown(context, project, shown.task.task_id, { review: { commit: shown.commit, submission: seq } });
  const asked = { isPending: shown.merge?.state === "pending", withText: input.sinceApproval };
  const landing = await presentLanding(project, run, asked, presence);
  const here = shown.task.status === "awaiting_approval" ? await localWork(project, run) : undefined;
  const local = {
    branch_moved: !!(here?.branchMoved || run?.branchMoved),
    preview: asked.isPending ? null : (here?.preview ?? null),
  };
  return { ...shown, ...landing, ...local, diff: diff ? { files: diff.files, text, complete: diff.complete } : null };
}
