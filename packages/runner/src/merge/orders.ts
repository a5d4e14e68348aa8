import { commitNow } from "@openmates/automation/commit";
import { readRun, runIntent, type StoredRun, taskOf } from "@openmates/automation/records/run";
import type { RunValue } from "@openmates/automation/records/run-schema";
import { mergeCheck } from "@openmates/automation/review/approvals";
import { isWithin } from "@openmates/automation/review/left-out";
import { pendingOrder, type ReviewOrder, runUnderReview, textOf } from "@openmates/automation/review/record";
import { uploadDiff } from "@openmates/automation/runs/blobs";
import { signer, trustCheck } from "@openmates/automation/trust/authors";
import { mayDecide } from "@openmates/automation/trust/roles";
import { editIntents, fail, type ProjectView, type TaskEdit } from "@openmates/sdk";
import { repositoryOf, type Setup } from "../config/config.ts";
import { named } from "../git/left-out.ts";
import { messageOf } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import { callerFor } from "../runs/transitions.ts";
import { publish, readHandIn } from "./publish.ts";

const NOT_TRUSTED = {
  publish: "Only the owner of the run's computer can ask for that, or a member whom they allow to merge there.",
  include: "Only the owner of the run's computer can ask for that, or a member whose text they trust.",
};

interface Ordered {
  run: StoredRun;
  order: ReviewOrder;
  isAllowed: boolean;
}

interface Outcome {
  run?: Partial<RunValue>;
  set?: TaskEdit["set"];
  note: string;
  failed?: boolean;
}

async function publishOnOrder(setup: Setup, run: StoredRun): Promise<Outcome> {
  const handIn = await setup.project.readLocal((view) => readHandIn(view, run));
  if (!handIn) fail("INVALID_STATE", "No file was changed, so there is nothing to publish.");
  const { note, failed, ...published } = await publish(repositoryOf(setup, run), handIn);
  return { run: published, set: { pullRequestUrl: published.pullRequest ?? undefined }, note, failed };
}

/** The result is a new commit, so no approval of the old one covers it. */
async function include(setup: Setup, run: StoredRun, paths: string[]): Promise<Outcome> {
  const { work } = run;
  const listed = new Set(run.leftOut.map(({ path }) => path));
  if (!work || !paths.every((path) => isWithin(listed, path))) fail("INVALID_STATE", "That file was not left out.");
  const worktree = new Worktree(repositoryOf(setup, run), work.name);
  const message = messageOf(textOf(run, work));
  const { commit, leftOut } = await worktree.include(run.commit ?? work.start, work, paths, message);
  const diff = await uploadDiff(setup.project, run.id, await worktree.repository.diff(work.start, commit));
  return {
    run: { commit, diff, leftOut: named(leftOut), work: { ...work, included: [...work.included, ...paths] } },
    set: { merge: "unmerged" },
    note: `Included ${paths.join(", ")}. The commit to review is now ${commit.slice(0, 12)}.`,
  };
}

async function carryOut(setup: Setup, { run, order, isAllowed }: Ordered): Promise<Outcome> {
  if (!isAllowed) fail("FORBIDDEN", NOT_TRUSTED[order.type]);
  if (order.commit !== run.commit) fail("VERSION_CONFLICT", "The work has changed since that was asked for.");
  return order.type === "include" ? include(setup, run, order.paths) : publishOnOrder(setup, run);
}

async function readOrder(view: ProjectView, { own }: Setup, taskId: string): Promise<Ordered | undefined> {
  const task = await taskOf(view, taskId);
  const run = task && (await runUnderReview(view, task));
  const order = run && (await pendingOrder(view, run, task));
  if (!order) return undefined;
  // Publishing uses the owner's credentials, as a merge does. Including shows their secrets, which takes full trust.
  const isTrusted =
    order.type === "include"
      ? (await trustCheck(view, own.trust))(signer(order.account, order.device))
      : (await mergeCheck(view, task, own.trust))(order);
  const isAllowed = isTrusted && (await mayDecide(view, order.account));
  return { run, order, isAllowed };
}

/** Answers the oldest order to publish a task's work or to include a file in it. It can be repeated after a crash. */
export async function obey(setup: Setup, taskId: string): Promise<void> {
  const ordered = await setup.project.read((view) => readOrder(view, setup, taskId));
  if (!ordered) return;
  const outcome = await carryOut(setup, ordered).catch(
    (error: Error): Outcome => ({ note: error.message.slice(0, 4000), failed: true }),
  );
  const answer = { order: ordered.order.seq, error: outcome.failed ? outcome.note : null };
  await commitNow(setup.project, async (view, newId) => {
    const [run, task] = [await readRun(view, ordered.run.id), await taskOf(view, taskId)];
    if (!run || !task) return [];
    const also = [runIntent(run, { ...outcome.run, answer }, outcome.run?.diff ? [outcome.run.diff.text] : [])];
    if (task.status !== "awaiting_approval") return also;
    return editIntents(
      view,
      task,
      { message: outcome.note, set: outcome.set, also },
      { caller: callerFor(run), newId },
    );
  });
}
