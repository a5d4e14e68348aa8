import { followPullRequest, holdApproval } from "../merge/merge.ts";
import { answerOrder } from "../merge/orders.ts";
import { reportOnRun } from "../reports/report.ts";
import { type HeldLease, reportLease, taskLease } from "../system/leases.ts";
import type { UnderReview } from "./due-work.ts";
import type { Pass } from "./workers.ts";

const POLL_MS = 60_000;
/** With many pull requests, each is polled less often, so that the forge's rate limit holds. */
const POLL_GAP_MS = 15_000;

/** Starts what a task under review needs first: holding its approval, answering an order or a poll. */
export async function dispatchMerge(
  { runtime, workers, isFree }: Pass,
  review: UnderReview,
  all: UnderReview[],
): Promise<void> {
  const { task, run, isApproved, holdDue, orderDue } = review;
  const { wakeups } = workers;
  const name = taskLease(runtime.project.id, task.id);
  const start = (work: typeof holdApproval) => workers.start(runtime, name, () => work(runtime, task.id));
  if (!isFree(name)) return;
  if (holdDue || orderDue) return void (await start(holdDue ? holdApproval : answerOrder));
  // The landing queue asks the forge about approved work itself.
  const polls = run.pullRequest && run.merge?.state !== "merged" && !runtime.only && !isApproved;
  const key = `${run.id} ${run.merge?.order}`;
  if (!polls || !wakeups.isDue(key) || !(await start(followPullRequest))) return;
  const polled = all.filter((other) => other.run.pullRequest && !other.isApproved).length;
  wakeups.backOff(key, polled * POLL_GAP_MS > POLL_MS ? polled * POLL_GAP_MS : undefined, POLL_MS);
}

export async function dispatchReport({ runtime, workers, load, isFree }: Pass, review: UnderReview): Promise<void> {
  const name = reportLease(runtime.project.id, review.task.id);
  const work = (lease: HeldLease): Promise<void> => reportOnRun(runtime, lease, review.task.id);
  if (review.reportDue && isFree(name) && (await workers.start(runtime, name, work, { needsSlot: true })))
    load.freeSlots--;
}
