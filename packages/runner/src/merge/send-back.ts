import { newRunIntent, readRun, runsOf, type StoredRun } from "@openmates/automation/records/run";
import { runUnderReview } from "@openmates/automation/review/record";
import { likeRun } from "@openmates/automation/runs/send";
import { nameOf, type ProjectView, shorten } from "@openmates/sdk";
import type { Runtime } from "../runs/runtime.ts";
import { applyDecision, type Decision } from "../runs/transitions.ts";

/** After so many in a row, a person decides. */
const MOST_SEND_BACKS = 3;
const REASON_CHARACTERS = 4000;
const OUTPUT_CHARACTERS = 16_000;

export const FORGE_REASON = "Its pull request has a failed check or review comments.";

/** Why work cannot land as it is. */
export interface Feedback {
  /** The runner's own words, which are posted on the task. */
  reason: string;
  /** It reaches the agent unasked, so it holds only what reviewed code printed or trusted authors wrote. */
  output: string;
}

async function timesSentBack(view: ProjectView, run: StoredRun): Promise<number> {
  let times = 0;
  for await (const earlier of runsOf(view, run.task)) {
    if (earlier.id === run.id || !earlier.commit) continue;
    if (!earlier.sentBack) break;
    times++;
  }
  return times;
}

async function decide(view: ProjectView, run: StoredRun, { reason, output }: Feedback): Promise<Decision | undefined> {
  const task = await view.task(run.task);
  if (!task || (await runUnderReview(view, task))?.id !== run.id || run.merge?.state === "merged") return undefined;
  const isSpent = (await timesSentBack(view, run)) >= MOST_SEND_BACKS;
  const sentBack = !!run.thread && !isSpent;
  const feedback = { reason: shorten(reason, REASON_CHARACTERS), output: output.slice(-OUTPUT_CHARACTERS) };
  const error = `${feedback.reason}${isSpent ? ` It has gone back ${MOST_SEND_BACKS} times, which is the limit.` : ""}`;
  // At the limit, each look at its pull request would find the same.
  if (task.card.merge === "failed" && run.feedback?.output === feedback.output) return undefined;
  const order = run.orders.findLast(({ type }) => type === "merge")?.seq ?? 0;
  const message = sentBack
    ? `It was not merged. ${error}\n\nIt goes back to its agent, and what that changes needs a new approval.`
    : `The merge failed. ${error}\n\nNothing is lost. Reject ${nameOf(view, task)} to have it worked on again.`;
  // The output stays out of the comment, which any computer that trusts this run would give to its own agents.
  const again = sentBack && {
    status: "in_progress" as const,
    also: [await newRunIntent(view, task.id, likeRun(run, "rejection", true))],
  };
  return {
    run,
    transition: {
      run: { merge: { state: "failed", order, error }, feedback, sentBack, delay: null },
      task: { message, set: { merge: "failed" }, ...again },
      notice: [sentBack ? "warning" : "failed", message],
    },
  };
}

/**
 * Queues a run on the same thread, which begins only with consent, as any other does. At the limit the merge fails.
 * It does nothing once the run's work no longer awaits review, or is another commit than `commit`.
 */
export async function sendBack(runtime: Runtime, runId: string, feedback: Feedback, commit?: string): Promise<void> {
  await applyDecision(runtime, async (view) => {
    const run = await readRun(view, runId);
    return run && run.commit === (commit ?? run.commit) ? decide(view, run, feedback) : undefined;
  });
}
