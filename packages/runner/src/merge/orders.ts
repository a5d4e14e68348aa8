import type { StoredRun } from "@openmates/automation/records/run";
import type { RunValue } from "@openmates/automation/records/run-schema";
import { mergeCheck } from "@openmates/automation/review/approvals";
import { isWithin } from "@openmates/automation/review/left-out";
import { pendingOrder, type ReviewOrder, runUnderReview, textOf } from "@openmates/automation/review/record";
import { uploadDiff } from "@openmates/automation/runs/blobs";
import { signer, trustCheck } from "@openmates/automation/trust/authors";
import { mayDecide } from "@openmates/automation/trust/roles";
import { fail, type ProjectView, type TaskEdit } from "@openmates/sdk";
import { type RunnerConfig, repositoryOf } from "../config/config.ts";
import { diffOf } from "../git/diff.ts";
import { nameLeftOut } from "../git/left-out.ts";
import { messageOf } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import type { Runtime } from "../runs/runtime.ts";
import { changeRun } from "../runs/transitions.ts";
import { readHandIn } from "./hand-in.ts";
import { causeOf, publish } from "./publish.ts";
import { handInCommits } from "./reviewer-commits.ts";

const NOT_TRUSTED = {
  publish: "Only the owner of the run's computer can ask for that, or a member whom they allow to merge there.",
  include: "Only the owner of the run's computer can ask for that, or a member whose text they trust.",
  submit: "Only the owner of the run's computer can ask for that, or a member whose text they trust.",
};

const NOT_DONE = {
  publish: "It was not published.",
  include: "No file was included.",
  submit: "The commits on its branch were not handed in.",
};

interface Ordered {
  run: StoredRun;
  order: ReviewOrder;
  isAllowed: boolean;
}

export interface Outcome {
  run?: Partial<RunValue>;
  edit?: Pick<TaskEdit, "set" | "also">;
  /** Posted on the task, where agents read it, so it holds only the runner's own words. */
  note?: string;
  /** Why it failed, for people only. */
  error?: string;
}

async function publishOnOrder(config: RunnerConfig, run: StoredRun): Promise<Outcome> {
  const handIn = await config.project.readLocal((view) => readHandIn(view, run));
  if (!handIn) fail("INVALID_STATE", "No file was changed, so there is nothing to publish.");
  const { note, cause, ...published } = await publish(repositoryOf(config, run), handIn);
  const edit = { set: { pullRequestUrl: published.pullRequest ?? undefined } };
  return { run: published, edit, note, error: cause && `${note} ${cause}` };
}

/** Adds left-out files. That makes a new commit, which no approval of the old one covers. */
async function include(config: RunnerConfig, run: StoredRun, paths: string[]): Promise<Outcome> {
  const { work } = run;
  const listed = new Set(run.leftOut.map(({ path }) => path));
  if (!work || !paths.every((path) => isWithin(listed, path))) fail("INVALID_STATE", "That file was not left out.");
  const worktree = new Worktree(repositoryOf(config, run), work.name);
  const message = messageOf(textOf(run, work));
  const { commit, leftOut } = await worktree.include(run.commit ?? work.start, work, paths, message);
  const diff = await uploadDiff(config.project, run.id, await diffOf(worktree.repository, work.start, commit));
  return {
    run: { commit, diff, leftOut: nameLeftOut(leftOut), work: { ...work, included: [...work.included, ...paths] } },
    edit: { set: { merge: "unmerged" } },
    note: `Included ${paths.join(", ")}. The commit to review is now ${commit.slice(0, 12)}.`,
  };
}

async function carryOut(config: Runtime, { run, order, isAllowed }: Ordered): Promise<Outcome> {
  const authorise = (): unknown => isAllowed || fail("FORBIDDEN", NOT_TRUSTED[order.type]);
  if (order.type === "submit") return handInCommits(config, run, authorise);
  authorise();
  if (order.commit !== run.commit) fail("VERSION_CONFLICT", "The work has changed since that was asked for.");
  return order.type === "include" ? include(config, run, order.paths) : publishOnOrder(config, run);
}

async function readOrder(view: ProjectView, { settings }: RunnerConfig, taskId: string): Promise<Ordered | undefined> {
  const task = await view.task(taskId);
  const run = task && (await runUnderReview(view, task));
  const order = run && (await pendingOrder(view, run, task));
  if (!order) return undefined;
  // Publishing uses the owner's credentials, as a merge does. The others show their files, which takes full trust.
  const isTrusted =
    order.type !== "publish"
      ? (await trustCheck(view, settings.trust))(signer(order.account, order.device))
      : (await mergeCheck(view, task, settings.trust))(order);
  const isAllowed = isTrusted && (await mayDecide(view, order.account));
  return { run, order, isAllowed };
}

/** Answers the oldest order to publish, include or submit. It can be repeated after a crash. */
export async function answerOrder(runtime: Runtime, taskId: string): Promise<void> {
  const ordered = await runtime.project.read((view) => readOrder(view, runtime, taskId));
  if (!ordered) return;
  const outcome = await carryOut(runtime, ordered).catch(
    (error): Outcome => ({ note: `${NOT_DONE[ordered.order.type]} The review says why.`, error: causeOf(error) }),
  );
  // What was cut short is tried again at the next start.
  if (outcome.error && runtime.signal.aborted) return;
  const answer = { order: ordered.order.seq, error: outcome.error ?? null };
  await changeRun(runtime, ordered.run.id, ({ status }) => ({
    run: { ...outcome.run, answer },
    task: status === "awaiting_approval" && outcome.note ? { ...outcome.edit, message: outcome.note } : undefined,
  }));
}
