import { mergeCheck } from "@openmates/automation/review/approvals";
import { textOf } from "@openmates/automation/review/record";
import { mayDecide } from "@openmates/automation/trust/roles";
import { fail, type ProjectView, suggest } from "@openmates/sdk";
import { repositoryOf } from "../config/config.ts";
import { forgeOf } from "../forge/detect.ts";
import { type Forge, HOLDS, type Hold, type PullRequest, viewPullRequest } from "../forge/forge.ts";
import { type Base, findBase } from "../git/base.ts";
import { mergeTree, requireClean } from "../git/merge-tree.ts";
import { RemoteBranch } from "../git/remote-branch.ts";
import { messageOf, type Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import type { Runtime } from "../runs/runtime.ts";
import { changeRun } from "../runs/transitions.ts";
import { ownFailures } from "./blame.ts";
import { decidingChecks, failedChecksText, forgeTrust, newCommentsText } from "./forge-feedback.ts";
import type { HandIn } from "./hand-in.ts";
import { pushBranch } from "./publish.ts";
import { readWaits, saveWait, standingApproval, type Wait } from "./withdraw.ts";

export type ForgeOutcome =
  /** Without `holdsAll` the branch was rewritten there, and the one here may be all that holds the work. */
  | { state: "merged"; holdsAll: boolean }
  /** `isBrief` says that it waits for the forge, and not for a person. */
  | { state: "waiting"; reason: string; isBrief: boolean }
  /** The base has moved since it was fetched. */
  | { state: "raced" }
  /** `message` holds only text that this computer trusts. */
  | { state: "send_back"; message: string };

export interface ForgeLanding {
  forge: Forge;
  base: Base;
  /** The reviewed diff as one commit. */
  head: string;
  /** Checks the work as merged onto the base's tip, and throws if it fails. */
  check(): Promise<void>;
}

const APPROVAL_GONE: ForgeOutcome = { state: "waiting", reason: "It is no longer approved.", isBrief: false };

/** The forge that work must go through. Undefined only if there is none, and the task has never had one. */
export async function forgeFor(
  repository: Repository,
  { run, runs }: HandIn,
  { branch, remote }: Pick<Base, "branch" | "remote">,
): Promise<Forge | undefined> {
  const forge = remote ? await forgeOf(repository, remote) : undefined;
  if (forge) return forge;
  const cause = remote ? `this computer is no longer logged in where ${remote} is` : `no remote has ${branch}`;
  if (runs.some(({ pullRequest }) => pullRequest)) fail("NOT_CONFIGURED", `It has a pull request, and ${cause}.`);
  if (run.forge) fail("NOT_CONFIGURED", `It was reviewed for a pull request, and ${cause}.`);
}

/** The pull request that was opened for the very commit under review, with its forge. */
async function publishedPull(runtime: Runtime, handIn: HandIn): Promise<[Forge, PullRequest] | undefined> {
  const { run, work, commit } = handIn;
  // A file that was included since is not in that pull request.
  if (!run.pullRequest || (run.published?.commit ?? commit) !== commit) return undefined;
  const repository = repositoryOf(runtime, run);
  const forge = await forgeFor(repository, handIn, await findBase(repository, work.base, { fetch: false }));
  return forge && [forge, await viewPullRequest(forge, run.pullRequest)];
}

const worktreeOf = (runtime: Runtime, { run, work }: HandIn): Worktree =>
  new Worktree(repositoryOf(runtime, run), work.name);

/** Whether a head that someone else put on the branch took the work with it. The forge may no longer have that head. */
async function tookWork(runtime: Runtime, handIn: HandIn, head: string, pushed: string): Promise<boolean> {
  const worktree = worktreeOf(runtime, handIn);
  return worktree.repository.inTurn(async () => {
    const base = await findBase(worktree.repository, handIn.work.base);
    const branch = new RemoteBranch(worktree, base.remote ?? "", handIn.runs);
    return (await branch.holdsChange(head, pushed)) || branch.holdsChange(base.tip, pushed);
  });
}

/** Work that went into some other branch, or was not in the head that was merged, is not on the base. */
async function mergedOutcome(runtime: Runtime, handIn: HandIn, pull: PullRequest): Promise<ForgeOutcome | undefined> {
  const { run, work, commit, runs } = handIn;
  if (pull.state !== "merged" || pull.base !== work.base) return undefined;
  const pushed = run.published?.head ?? commit;
  if (pull.head !== pushed && runs.some(({ id, published }) => id !== run.id && published?.head === pull.head))
    return undefined;
  if (pull.head !== pushed && !(await tookWork(runtime, handIn, pull.head, pushed))) return undefined;
  const updates = (await worktreeOf(runtime, handIn).mark("pushed"))?.split(" ");
  return { state: "merged", holdsAll: pull.head === pushed || updates?.[0] === pull.head };
}

/** Says so if the work's pull request has been merged. */
export async function wasMergedOnForge(runtime: Runtime, handIn: HandIn): Promise<ForgeOutcome | undefined> {
  const [, pull] = (await publishedPull(runtime, handIn)) ?? [];
  return pull && mergedOutcome(runtime, handIn, pull);
}

/** What reviewers and checks say of a pull request whose head is the work: words for the agent, a hold, or nothing. */
async function feedbackOn(
  runtime: Runtime,
  handIn: HandIn,
  { forge, pull, baseTip, isReviewed }: { forge: Forge; pull: PullRequest; baseTip: string; isReviewed: boolean },
): Promise<string | Hold | undefined> {
  const comments = await newCommentsText(runtime, worktreeOf(runtime, handIn), handIn, forge, pull);
  if (comments) return comments;
  const checks = await decidingChecks(forge, pull);
  const failed = checks.filter(({ state }) => state === "failed");
  if (failed.length > 0) {
    const own = await ownFailures(repositoryOf(runtime, handIn.run), { forge, pull, baseTip }, failed);
    if (!Array.isArray(own)) return own;
    // The task's comments reach its agent, so this repeats none of the check's words.
    const reason = "a failed check, which the agent is not told of because this computer does not trust its reporter";
    return (await failedChecksText(own, await forgeTrust(runtime, forge), { isReviewed })) ?? { on: "person", reason };
  }
  if (checks.some(({ state }) => state === "pending")) return HOLDS.checks;
  if (checks.some(({ state }) => state === "stopped"))
    return { on: "person", reason: "someone to start a check again" };
}

/** Whether a person whom this computer obeys asked for this very commit to be published or merged. */
async function wasReviewed(view: ProjectView, { settings }: Runtime, { run, commit }: HandIn): Promise<boolean> {
  const task = await view.task(run.task);
  const obeys = task && (await mergeCheck(view, task, settings.trust));
  for (const order of run.orders) {
    const isForCommit = (order.type === "publish" || order.type === "merge") && order.commit === commit;
    if (isForCommit && obeys?.(order) && (await mayDecide(view, order.account))) return true;
  }
  return false;
}

/** Looks at the pull request of work that is published but not approved. Undefined if there is nothing to do. */
export async function watchPullRequest(runtime: Runtime, handIn: HandIn): Promise<ForgeOutcome | undefined> {
  const [forge, pull] = (await publishedPull(runtime, handIn)) ?? [];
  if (!forge || !pull) return undefined;
  if (pull.state !== "open") return mergedOutcome(runtime, handIn, pull);
  const { repository } = worktreeOf(runtime, handIn);
  const base = await repository.inTurn(() => findBase(repository, handIn.work.base));
  const pushed = handIn.run.published?.head ?? handIn.commit;
  const branch = new RemoteBranch(worktreeOf(runtime, handIn), base.remote ?? "", handIn.runs);
  // The log of anyone else's commit is their text.
  if (!(await repository.inTurn(() => branch.isUpdateOf(pull.head, pushed, base.tip)))) return undefined;
  const isReviewed = await runtime.project.readLocal((view) => wasReviewed(view, runtime, handIn));
  const feedback = await feedbackOn(runtime, handIn, { forge, pull, baseTip: base.tip, isReviewed });
  return typeof feedback === "string" ? { state: "send_back", message: feedback } : undefined;
}

/** Pushes `head`, unless the forge has it, and records its pull request. */
async function offer(runtime: Runtime, handIn: HandIn, { forge, base, head }: ForgeLanding): Promise<string> {
  const { error, ...published } = await pushBranch(repositoryOf(runtime, handIn.run), handIn, head, base, forge);
  const url = published.pullRequest;
  if (error || url !== handIn.run.pullRequest || published.published?.head !== handIn.run.published?.head) {
    await changeRun(runtime, handIn.run.id, ({ card }) => ({
      run: published,
      task:
        url && url !== card.pullRequestUrl
          ? { message: `Pull request: ${url}`, set: { pullRequestUrl: url } }
          : undefined,
    }));
  }
  return error || !url ? fail("INVALID_STATE", `There is no pull request. ${error}`) : url;
}

/** Moves the work onto the base's tip, for a forge that merges only what is up to date. */
async function bringUpToDate(runtime: Runtime, handIn: HandIn, landing: ForgeLanding): Promise<void> {
  const repository = repositoryOf(runtime, handIn.run);
  const { base, head } = landing;
  const tree = requireClean(await mergeTree(repository, base.tip, head), `It conflicts with ${base.branch}`);
  const moved = await repository.commit(tree, [base.tip], messageOf(textOf(handIn.run, handIn.work)));
  await offer(runtime, handIn, { ...landing, head: moved });
}

/** Takes an open pull request that holds the approved work one step on. Undefined if it must be read anew. */
async function advance(
  runtime: Runtime,
  handIn: HandIn,
  landing: ForgeLanding,
  pull: PullRequest,
  wait: Wait,
): Promise<ForgeOutcome | Hold | undefined> {
  const { forge, base, check } = landing;
  const { run } = handIn;
  const repository = repositoryOf(runtime, run);
  const feedback = await feedbackOn(runtime, handIn, { forge, pull, baseTip: base.tip, isReviewed: true });
  if (typeof feedback === "string") return { state: "send_back", message: feedback };
  if (pull.isQueued && wait.mayBeQueued && wait.checked) {
    wait.queued = pull.head;
    return HOLDS.queue;
  }
  if (wait.queued === pull.head)
    fail("INVALID_STATE", `The forge took ${pull.url} out of its merge queue. The reason is shown there.`);
  if (feedback) return feedback;

  const rules = await forge.rules(pull);
  if (rules.hold) return rules.hold;
  const method = runtime.settings.mergeMethod ?? rules.methods[0] ?? "merge";
  if (!rules.hasQueue && !rules.methods.includes(method)) {
    const advice = suggest("To use one that it allows", "runner.configure", { mergeMethod: "none" });
    fail("NOT_CONFIGURED", `The repository does not allow the merge method "${method}".`, advice);
  }
  const merging = `${base.tip} ${pull.head}`;
  const isUnchecked = wait.checked !== merging;
  if (isUnchecked) await check();
  wait.checked = merging;
  // The check may have taken a long time.
  if ((await repository.inTurn(() => findBase(repository, base.branch))).tip !== base.tip) return { state: "raced" };
  if (isUnchecked && runtime.settings.check) {
    // Meanwhile a check on the forge may have failed, or a reviewer may have spoken.
    const now = await viewPullRequest(forge, pull.url);
    const isSame = now.state === "open" && now.head === pull.head && now.base === pull.base;
    return isSame ? advance(runtime, handIn, landing, now, wait) : undefined;
  }
  wait.mayBeQueued = rules.hasQueue;
  await saveWait(runtime, run.id, wait);
  if (!(await runtime.project.read((view) => standingApproval(view, runtime, run.id)))) return APPROVAL_GONE;
  // Someone's auto-merge is in the way of a place in the queue.
  if (pull.isQueued) await forge.withdraw(pull);
  const hold = await forge.merge(pull, method, rules);
  if (!hold && rules.hasQueue) wait.queued = pull.head;
  return hold;
}

/** Gets approved work into its base through a pull request. It is called again for as long as it says to wait. */
export async function landOnForge(runtime: Runtime, handIn: HandIn, landing: ForgeLanding): Promise<ForgeOutcome> {
  const { forge, base, head } = landing;
  const { run } = handIn;
  const repository = repositoryOf(runtime, run);
  const before = (await readWaits(runtime))[run.id];
  const order = await runtime.project.readLocal((view) => standingApproval(view, runtime, run.id, before?.order));
  if (!order) return APPROVAL_GONE;
  const earlier = before?.order === order ? before : undefined;
  let pull = earlier && (await viewPullRequest(forge, earlier.url));
  // Only a new approval opens another.
  if (pull?.state === "closed") fail("INVALID_STATE", `Its pull request, ${pull.url}, was closed on the forge.`);
  const merged = pull && (await mergedOutcome(runtime, handIn, pull));
  if (merged) return merged;
  if (pull?.state !== "open" || pull.head !== head || pull.base !== base.branch)
    pull = await viewPullRequest(forge, await offer(runtime, handIn, landing));

  const where = { url: pull.url, remote: base.remote ?? "", folder: run.folder };
  const wait: Wait = { mayBeQueued: before?.mayBeQueued, ...earlier, ...where, order };
  const branch = new RemoteBranch(worktreeOf(runtime, handIn), where.remote, handIn.runs);
  const shown = pull.head;
  // A forge takes a moment to show a push in its pull request.
  const showsWork = await repository.inTurn(() => branch.isUpdateOf(shown, head, base.tip));
  let step = showsWork ? await advance(runtime, handIn, landing, pull, wait) : HOLDS.busy;
  await saveWait(runtime, run.id, wait);
  step ??=
    (await mergedOutcome(runtime, handIn, await viewPullRequest(forge, pull.url))) ??
    (wait.queued ? HOLDS.queue : HOLDS.busy);
  if ("state" in step) return step;

  // The forge may not have noticed yet that it is up to date.
  if (step.on === "update" && !(await repository.contains(pull.head, base.tip)))
    await bringUpToDate(runtime, handIn, landing);
  const hold = step.on === "update" ? HOLDS.busy : step;
  const reason = `Its pull request waits for ${hold.reason}.`;
  if (hold !== HOLDS.busy && wait.told !== reason) {
    await changeRun(runtime, run.id, () => ({
      run: {},
      task: { message: reason },
      notice: [hold.on === "person" ? "warning" : "waiting", reason],
    }));
    await saveWait(runtime, run.id, { ...wait, told: reason });
  }
  return { state: "waiting", reason, isBrief: hold.on === "forge" };
}
