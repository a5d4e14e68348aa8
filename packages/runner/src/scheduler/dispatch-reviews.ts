import { followPullRequest, holdApproval, mergeApproved } from "../merge/merge.ts";
import { answerOrder } from "../merge/orders.ts";
import { reportOnRun } from "../reports/report.ts";
import { type HeldLease, reportLease, taskLease } from "../system/leases.ts";
import type { UnderReview } from "./due-work.ts";
import type { Pass } from "./workers.ts";

/** Starts what a task under review needs first: holding its approval, answering an order, a merge or a poll. */
export async function dispatchMerge({ runtime, workers, isFree }: Pass, review: UnderReview): Promise<void> {
  const { task, run, mergeDue, holdDue, orderDue } = review;
  const { wakeups } = workers;
  const name = taskLease(runtime.project.id, task.id);
  const start = (work: typeof mergeApproved) => workers.start(runtime, name, () => work(runtime, task.id));
  if (!isFree(name)) return;
  if (holdDue || orderDue) return void (await start(holdDue ? holdApproval : answerOrder));
  const polls = run.pullRequest && run.merge?.state !== "merged" && !runtime.only;
  // A pull request that waits in a merge queue stays due, so merges back off as polls do.
  const key = `${run.id} ${mergeDue} ${run.merge?.order}`;
  if (!(mergeDue || polls) || (runtime.only && wakeups.wasTried(key)) || !wakeups.isDue(key)) return;
  if (await start(mergeDue ? mergeApproved : followPullRequest)) wakeups.backOff(key);
}

export async function dispatchReport({ runtime, workers, load, isFree }: Pass, review: UnderReview): Promise<void> {
  const name = reportLease(runtime.project.id, review.task.id);
  const work = (lease: HeldLease): Promise<void> => reportOnRun(runtime, lease, review.task.id);
  if (review.reportDue && isFree(name) && (await workers.start(runtime, name, work, { needsSlot: true })))
    load.freeSlots--;
}
