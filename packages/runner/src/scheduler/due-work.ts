import { type StoredRun, stateOf } from "@openmates/automation/records/run";
import type { RunIndex } from "@openmates/automation/records/run-index";
import { obeyedMerge, pendingMerge } from "@openmates/automation/review/approvals";
import { pendingOrder, readReport, submissionOf } from "@openmates/automation/review/record";
import { isActive } from "@openmates/automation/states";
import type { ProjectView, TaskSummary } from "@openmates/sdk";
import type { Runtime } from "../runs/runtime.ts";

/** A run whose computer has said nothing for this long after its own deadline is lost. */
const LOST_AFTER_SECONDS = 15 * 60;

export interface UnderReview {
  task: TaskSummary;
  run: StoredRun;
  /** By someone who may merge here. */
  isApproved: boolean;
  /** An approval must be held for the owner, or one that was held now counts. */
  holdDue: boolean;
  /** An order to publish or include has no answer yet. */
  orderDue: boolean;
  reportDue: boolean;
}

/** All in one project that may need this computer. */
export interface DueWork {
  /** This computer's open runs. */
  own: StoredRun[];
  reviews: UnderReview[];
  /** Ready tasks that it might pick up, best first. */
  offers: TaskSummary[];
  /** Runs whose computers have gone silent. */
  lost: StoredRun[];
}

async function underReview(
  view: ProjectView,
  { settings }: Runtime,
  task: TaskSummary,
): Promise<UnderReview | undefined> {
  const submission = await submissionOf(view, task);
  const run = submission?.run;
  if (!submission || run?.computer !== view.device) return undefined;
  const isApproved = !!(await obeyedMerge(view, run, task, settings.trust));
  const isPending = !!(await pendingMerge(view, run, task));
  const holdDue = isApproved ? !isPending || task.card.merge !== "pending" : isPending;
  const report = await readReport(view, task.id, submission);
  const askedAgain = run.orders.some(({ type, seq }) => type === "report" && seq > (report?.seq ?? 0));
  const orderDue = !!(await pendingOrder(view, run, task));
  return { task, run, isApproved, orderDue, holdDue, reportDue: !report || report.state === "making" || askedAgain };
}

export async function isLost(view: ProjectView, run: StoredRun, now: number): Promise<boolean> {
  const overdue = isActive(run.state) && run.deadline !== null && run.deadline + LOST_AFTER_SECONDS < now;
  return overdue && isActive(await stateOf(view, run, await view.task(run.task)));
}

/** In the foreground it looks at one task only, and offers nothing to pick up. */
export async function findDueWork(view: ProjectView, index: RunIndex, runtime: Runtime): Promise<DueWork> {
  const only = runtime.only?.task;
  const found: DueWork = { own: [], reviews: [], offers: [], lost: [] };
  for (const run of await index.open()) {
    if (only && run.task !== only) continue;
    if (run.computer === view.device) found.own.push(run);
    else if (!only && (await isLost(view, run, runtime.project.session.now()))) found.lost.push(run);
  }
  const submitted = only
    ? (await view.tasks([only])).filter(({ status }) => status === "awaiting_approval")
    : await view.select({ buckets: ["awaiting_approval"], where: ({ card }) => !!card.ran });
  for (const task of submitted) found.reviews.push(...[(await underReview(view, runtime, task)) ?? []].flat());
  if (only) return found;
  const where = ({ card }: TaskSummary): boolean => !!(card.autoClaim || card.ran);
  const offers = runtime.stack
    ? await view.select({ buckets: ["todo", "waiting"], where })
    : (await view.forAgents()).filter(where);
  return { ...found, offers };
}
