import {
  ACTIVE_AIS,
  authorOf,
  field,
  lazy,
  memberName,
  type ProjectView,
  RecordType,
  type TaskSummary,
  versionWritten,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { heedsDevice } from "../computer/description.ts";
import { newestRun, type Order, ordersCountFrom, runsOf, type StoredRun } from "../records/run.ts";
import { diffSchema, list, orNull } from "../records/run-schema.ts";
import type { CommitText, ReviewRequest } from "../results/review.ts";

/** A report that takes longer has failed. */
export const REPORT_SECONDS = 10 * 60;

export const contentSchema = lazy(() =>
  z.object({
    summary: z.string().check(z.minLength(1)),
    changes: list(z.string()),
    criteria: list(z.object({ text: z.string(), met: orNull(z.boolean()), evidence: z._default(z.string(), "") })),
    how_to_verify: list(z.string()),
  }),
);

const reportSchema = lazy(() =>
  z.object({
    /** The entry that moved the task to awaiting_approval. */
    move: field.count(),
    state: z.enum(["making", "ready", "failed"]),
    agent: z.optional(z.enum(ACTIVE_AIS)),
    error: z.optional(z.string()),
    content: z.optional(contentSchema()),
    /** Of work that no run did. A run holds its own. */
    diff: z.optional(diffSchema()),
  }),
);

/** The report on a task's submitted work, under the task's id. Of a run's work only its computer's owner is believed. */
export const REPORT = new RecordType({
  kind: "report",
  schema: reportSchema,
  async believedFrom(view, id) {
    const task = await view.task(id);
    const run = task && (await submissionOf(view, task))?.run;
    return ({ account }) => !run || account === run.owner;
  },
  goesWithTask: true,
});

export type ReportValue = z.output<ReturnType<typeof reportSchema>>;
export type StoredReport = ReportValue & { account: string; time: number; seq: number };

/** A task's newest move to awaiting_approval, and the run whose work it handed in, if one did. */
export interface Submission {
  seq: number;
  time: number;
  account: string;
  device: string;
  /** False if an agent, a runner or a bridge submitted it for that account. */
  inPerson: boolean;
  run: StoredRun | undefined;
}

export async function submissionOf(view: ProjectView, task: TaskSummary): Promise<Submission | undefined> {
  for await (const event of view.events(task.id, { reverse: true, limit: 20 })) {
    const { lifecycle, change, at, time, account } = event;
    if (lifecycle?.to !== "awaiting_approval") continue;
    const run = await newestRun(view, task.id);
    // Work that is not merged stays the run's, however the task is moved about.
    const isRuns = run?.state === "succeeded" && (run.submittedAs === versionWritten(change) || !!task.card.merge);
    const inPerson = (await authorOf(view, event, await view.open(event, "note"))).origin === null;
    const device = await view.signerOf(at[0]);
    return { seq: at[0], time, account, device, inPerson, run: isRuns ? run : undefined };
  }
}

/** Whether a run made this submission, and its record has been erased since. */
export async function runWasErased(view: ProjectView, task: TaskSummary, submission: Submission): Promise<boolean> {
  if (submission.run || submission.inPerson || !task.card.ran) return false;
  for await (const run of runsOf(view, task.id)) if (run.createdSeq < submission.seq) return false;
  return true;
}

export async function runUnderReview(view: ProjectView, task: TaskSummary): Promise<StoredRun | undefined> {
  return task.status === "awaiting_approval" && task.card.ran ? (await submissionOf(view, task))?.run : undefined;
}

/** The commit's text comes from the run, since the task may have been edited after the review. */
export function textOf({ text, summary }: StoredRun, { name }: { name: string }): CommitText {
  return text ?? { title: name, body: summary ?? "" };
}

export type ReviewOrder = Extract<Order, { type: "publish" | "include" | "submit" }>;

const reviewOrders = ({ orders }: StoredRun): ReviewOrder[] =>
  orders.filter((order) => order.type === "publish" || order.type === "include" || order.type === "submit");

/** The oldest order to publish, include or submit that the run's computer has yet to answer. */
export async function pendingOrder(
  view: ProjectView,
  run: StoredRun,
  task: TaskSummary,
): Promise<ReviewOrder | undefined> {
  const open = reviewOrders(run).filter(({ seq }) => seq > (run.answer?.order ?? 0));
  if (open.length === 0 || task.status !== "awaiting_approval" || run.merge?.state === "merged") return undefined;
  const since = await ordersCountFrom(view, task);
  return open.find(({ seq }) => seq > since);
}

export async function readReport(
  view: ProjectView,
  task: string,
  submission: Submission,
): Promise<StoredReport | undefined> {
  for await (const { value, account, time, seq } of REPORT.versions(view, task, { since: submission.seq }))
    if (value.move === submission.seq) return { ...value, account, time, seq };
}

/** The order to publish, include or submit that waits for the run's computer, or else the newest if it failed there. */
export async function presentRequest(
  view: ProjectView,
  run: StoredRun,
  task: TaskSummary,
): Promise<ReviewRequest | null> {
  const pending = await pendingOrder(view, run, task);
  const error = (!pending && task.status === "awaiting_approval" && run.answer?.error) || null;
  const order = pending ?? (error && reviewOrders(run).find(({ seq }) => seq === run.answer?.order));
  if (!order) return null;
  const isOwners = order.account === run.owner && (await heedsDevice(view, run.computer, order.device));
  const asker = { asked_by: await memberName(view, order.account), needs_trust: !isOwners };
  const paths = "paths" in order ? order.paths : [];
  return { type: order.type, paths, ...asker, state: pending ? "pending" : "failed", error };
}
