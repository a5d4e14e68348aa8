import {
  type Context,
  type InboxEntry,
  isAskedToReview,
  memberName,
  type Project,
  type ProjectView,
  presentRelated,
  type TaskSummary,
} from "@openmates/sdk";
import { newestRun, RUN, runIds, type StoredRun, snoozedUntil, stateOf, verdictOn } from "../records/run.ts";
import { RunIndex } from "../records/run-index.ts";
import { heldApproval } from "../review/approvals.ts";
import { presentRequest, runUnderReview } from "../review/record.ts";
import { lastShown, noteShown } from "../runs/shown.ts";
import { isFailure, isOpen } from "../states.ts";
import { mayDecide } from "../trust/roles.ts";
import { landingNote, pausedEntries } from "./queue.ts";

/** When a run came to wait for this approval. Nothing on the task says so, and it may have been opened just before. */
async function askedAt(view: ProjectView, run: StoredRun): Promise<{ seq: number; since: number }> {
  let asked = { seq: run.seq, since: run.createdAt };
  for await (const { value, seq, time } of RUN.versions(view, run.id)) {
    if (value.approval?.hash !== run.approval?.hash) break;
    asked = { seq, since: time };
  }
  return asked;
}

/** Only a task's newest run can be open. */
async function newestRuns(view: ProjectView, tasks: TaskSummary[]): Promise<StoredRun[]> {
  const runs: StoredRun[] = [];
  for (const { id } of tasks) runs.push(...[(await newestRun(view, id)) ?? []].flat());
  return runs;
}

const hasFailedRun = ({ status, card }: TaskSummary): boolean => status === "failed" && !!card.ran;

/**
 * Approvals, questions and failures: all, or those of `tasks`. A run's question stands in for its blocked task's,
 * unless it is snoozed.
 */
export async function runEntries(
  view: ProjectView,
  now: number,
  others: InboxEntry[],
  tasks?: TaskSummary[],
): Promise<InboxEntry[]> {
  const decides = await mayDecide(view, view.account);
  const entries: (InboxEntry & { run_id: string; seq?: number })[] = [];
  const related = (run: StoredRun, task: TaskSummary) => ({
    ...presentRelated(view, task),
    run_id: runIds(view, run, task).short_id,
  });
  const covered = new Set<string | null>();
  for (const run of tasks ? await newestRuns(view, tasks) : await (await RunIndex.read(view)).open()) {
    const task = await view.task(run.task);
    const state = await stateOf(view, run, task);
    if (!task || !isOpen(state)) continue;
    const add = (kind: string, since: number, detail: string, hash?: string): void => {
      entries.push({ kind, ...related(run, task), detail, since, ...(hash && { hash }) });
    };
    const { approval, question } = run;
    const owns = run.owner === view.account;
    if (owns && approval && !verdictOn(run, approval.hash)) {
      const detail = "Its text waits for your approval.";
      entries.push({ kind: "run_approval", ...related(run, task), detail, ...(await askedAt(view, run)) });
    }
    if (!question) continue;
    covered.add(task.id);
    if (state === "queued" || state === "connecting" || verdictOn(run, question.hash) || (snoozedUntil(run) ?? 0) > now)
      continue;
    if (question.kind === "question" && decides) add("question", question.askedAt, question.text);
    if (question.kind === "permission" && owns) add("run_approval", question.askedAt, question.text, question.hash);
  }
  for (const task of tasks?.filter(hasFailedRun) ?? (await view.select({ buckets: ["failed"], where: hasFailedRun }))) {
    const run = await newestRun(view, task.id);
    if (!run || !isFailure(await stateOf(view, run, task)) || ![run.owner, run.sender].includes(view.account)) continue;

    entries.push({
      kind: "run_failed",
      ...related(run, task),
      detail: run.summary,
      since: run.endedAt ?? task.updatedAt,
    });
  }
  const standing: InboxEntry[] = [];
  for (const entry of others) {
    if (entry.kind === "review") standing.push(await withRefusals(view, entry));
    else if (entry.kind !== "question" || !covered.has(entry.task_id)) standing.push(entry);
  }
  const mayBePaused = tasks?.some(({ card }) => card.merge === "pending") ?? true;
  return [...(mayBePaused ? await pausedEntries(view) : []), ...standing, ...entries];
}

/** Says how the work would land, and tells the owner of its computer what other members have asked of it in vain. */
async function withRefusals(view: ProjectView, entry: InboxEntry): Promise<InboxEntry> {
  const task = entry.task_id ? await view.task(entry.task_id) : undefined;
  const run = task && (await runUnderReview(view, task));
  if (!task || !run) return entry;
  const { for_others: _, ...own } = entry;
  // A run that a runner picked up by itself was sent by nobody, so its work is for whoever owns the task.
  const isMine = run.automatic ? !entry.for_others : await isAskedToReview(view, task, [run.sender]);
  const review = isMine ? own : { ...own, for_others: true };
  const note = landingNote(task, run);
  if (run.owner !== view.account) return { ...review, detail: note ?? review.detail };
  const [held, request] = [await heldApproval(view, run, task), await presentRequest(view, run, task)];
  const asked = request?.type === "publish" ? "publish it" : `include ${request?.paths.join(", ")}`;
  const sentences = [
    note,
    held && `${await memberName(view, held.account)} approved it, and the merge waits for you.`,
    request?.needs_trust && request.error && `${request.asked_by} asked to ${asked}, which was not done.`,
  ];
  const needsOwner = sentences.slice(1).some(Boolean);
  return { ...(needsOwner ? own : review), detail: sentences.filter(Boolean).join(" ") || review.detail };
}

export const keepRuns = (project: Project): Promise<unknown> => RunIndex.keep(project);

/** The inbox shows a permission's command, but not the text that may wait beside it. That stays shown if it was. */
export async function notePermission(context: Context, project: Project, task: string, hash: string): Promise<void> {
  const kept = await project.readConfirmed(async (view) => {
    const [{ requests = [] }, run] = [await lastShown(view, task), await newestRun(view, task)];
    return requests.filter((shown) => shown === run?.approval?.hash);
  });
  await noteShown(context, project, task, { requests: [hash, ...kept] });
}
