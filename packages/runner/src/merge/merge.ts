import { commitNow } from "@openmates/automation/commit";
import { newestRun, readRun, runIntent, taskOf } from "@openmates/automation/records/run";
import { obeyedMerge } from "@openmates/automation/review/approvals";
import { runUnderReview } from "@openmates/automation/review/record";
import { mayDecide } from "@openmates/automation/trust/roles";
import { editIntents, fail, nameOf, type ProjectView, pause, type TaskEdit, type TaskSummary } from "@openmates/sdk";
import { repositoryOf, type Setup, type Site } from "../config/config.ts";
import { forgeOf, mergePullRequest, viewPullRequest } from "../forge/github.ts";
import type { Base, Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import { callerFor } from "../runs/transitions.ts";
import {
  type HandIn,
  type Published,
  pushBranch,
  readHandIn,
  remoteAfter,
  remoteBranchOf,
  reviewedBase,
  reviewedCommit,
} from "./publish.ts";

/** A forge takes a moment to show a push in its pull request. */
const HEAD_LOOKS = 10;
const HEAD_LOOK_MS = 1000;

interface Merging extends HandIn {
  task: TaskSummary;
  name: string;
  /** The entry of the approval, or zero. */
  order: number;
}

async function readMerging(view: ProjectView, { own }: Setup, taskId: string): Promise<Merging | undefined> {
  const task = await taskOf(view, taskId);
  const run = task && (await runUnderReview(view, task));
  const handIn = run && run.merge?.state !== "merged" ? await readHandIn(view, run) : undefined;
  if (!task || !run || !handIn) return undefined;
  const order = (await obeyedMerge(view, run, task, own.trust))?.seq ?? 0;
  return { ...handIn, task, name: nameOf(view, task), order };
}

/** The commit to merge, or undefined if the base has all of its changes. Nothing is pushed of work that conflicts. */
async function toMerge(repository: Repository, merging: Merging, base: Base): Promise<string | undefined> {
  if (await repository.contains(base.tip, merging.commit)) return undefined;
  const head = await reviewedCommit(repository, merging, base);
  const { tree, conflicts } = await repository.mergeTree(base.tip, head);
  if (conflicts.length > 0) fail("INVALID_STATE", `It conflicts with ${base.branch} in: ${conflicts.join(", ")}.`);
  return tree === (await repository.treeOf(base.tip)) ? undefined : head;
}

async function mergeWithGit(repository: Repository, merging: Merging, base: Base): Promise<void> {
  const { branch, remote, tip } = base;
  if (merging.runs.some(({ pullRequest }) => pullRequest)) {
    const cause = remote ? "gh is no longer logged in" : `${branch} tracks no remote that has it`;
    fail("NOT_CONFIGURED", `It has a pull request, and ${cause}.`);
  }
  const head = await toMerge(repository, merging, base);
  if (!head) return;
  const merged = await repository.combine(tip, head, `Merge ${merging.name}`);
  if ("conflicts" in merged) fail("INVALID_STATE", `It conflicts with ${branch} in: ${merged.conflicts.join(", ")}.`);
  if (remote) return repository.push(remote, merged.commit, branch);
  await repository.fastForward(branch, merged.commit);
}

function notePublished({ project }: Setup, { run: { id } }: Merging, published: Published): Promise<void> {
  return commitNow(project, async (view, newId) => {
    const run = await readRun(view, id);
    const task = run && (await taskOf(view, run.task));
    if (!run || !task) return [];
    const { pullRequest: url } = published;
    const also = [runIntent(run, published)];
    if (!url || url === task.card.pullRequestUrl) return also;
    const edit = { message: `Pull request: ${url}`, set: { pullRequestUrl: url }, also };
    return editIntents(view, task, edit, { caller: callerFor(run), newId });
  });
}

/** False while a pull request waits in a merge queue. */
async function carryOutMerge(site: Site, repository: Repository, merging: Merging): Promise<boolean> {
  const { run, work, commit } = merging;
  const earlier = run.pullRequest ? await viewPullRequest(repository, run.pullRequest) : undefined;
  if (earlier?.state === "MERGED" && (run.published?.commit ?? commit) === commit) return true;
  // In one turn, so that no other task's merge moves the base between the fetch and the push.
  const { base, forge } = await repository.inTurn(async () => {
    const base = await reviewedBase(repository, merging);
    const forge = base.remote ? await forgeOf(repository, base.remote) : undefined;
    if (!forge) await mergeWithGit(repository, merging, base);
    return { base, forge };
  });
  if (!base.remote || !forge) return true;
  const head = await toMerge(repository, merging, base);
  if (!head) return true;
  let url = earlier?.state === "OPEN" && earlier.baseRefName === work.base ? earlier.url : null;
  if (!url || run.published?.head !== head || earlier?.headRefOid !== head) {
    const { error, ...published } = await pushBranch(repository, merging, head, base.remote, forge);
    await notePublished(site, merging, published);
    url = (!error && published.pullRequest) || fail("INVALID_STATE", `There is no pull request. ${error}`);
    for (let look = 0; look < HEAD_LOOKS && (await viewPullRequest(repository, url)).headRefOid !== head; look++)
      await pause(HEAD_LOOK_MS, site.signal);
  }
  await mergePullRequest(repository, url, head, site.own.mergeMethod ?? "merge");
  return (await viewPullRequest(repository, url)).state === "MERGED";
}

/** Sentences on whatever had to stay. */
async function cleanUp(
  site: Setup,
  repository: Repository,
  { work, commit, runs }: Pick<Merging, "work" | "commit" | "runs">,
): Promise<string[]> {
  const worktree = new Worktree(repository, work.name);
  const kept = await repository.inTurn(() => worktree.remove(commit));
  if (kept) return [`The worktree ${worktree.name} stays, because ${kept}.`];
  const { remote } = await repository.base(work.base, { fetch: false });
  const remoteBranch = remote ? remoteBranchOf(worktree, remote, runs) : undefined;
  await remoteBranch?.deleteCloudBranch();
  if (!site.own.deleteBranch) return [];
  await remoteBranch?.delete();
  const stays = await repository.inTurn(() => worktree.deleteBranch(commit));
  return stays ? [`The branch ${worktree.branch} stays, because ${stays}.`] : [];
}

async function record(
  site: Site,
  { run: { id }, name, task: { card }, order }: Merging,
  error: string | null,
  message: string,
  patch: { remote?: string | null } = {},
): Promise<void> {
  await commitNow(site.project, async (view, newId) => {
    const run = await readRun(view, id);
    const task = run && (await taskOf(view, run.task));
    if (!run || !task) return [];
    const mayFinish = task.status === "awaiting_approval" && (await mayDecide(view, view.account));
    const also = [runIntent(run, { ...patch, merge: { state: error ? "failed" : "merged", order, error } })];
    const closes = !error && mayFinish;
    const more = error || closes ? "" : " Approve the task once more to close it.";
    const noted: TaskEdit = {
      message: message + more,
      set: closes ? undefined : { merge: error ? "failed" : null },
      also,
    };
    // A person approved the merge, so closing the task is not the agent's act.
    const closing: TaskEdit = { action: "approve", status: "done", set: { merge: null } };
    return [
      ...(await editIntents(view, task, noted, { caller: callerFor(run), newId })),
      ...(closes ? await editIntents(view, task, closing, { caller: undefined, newId }) : []),
    ];
  });
  site.announce({ event: error ? "failed" : "merged", task: name, title: card.title, message });
}

/** Merges exactly the commit that was approved. Every step can be repeated after a crash. */
export async function merge(site: Site, taskId: string): Promise<void> {
  const merging = await site.project.read((view) => readMerging(view, site, taskId));
  if (!merging?.order) return;
  const { commit, work, name } = merging;
  let kept: string[];
  try {
    const repository = repositoryOf(site, merging.run);
    if (!(await carryOutMerge(site, repository, merging))) return;
    kept = await cleanUp(site, repository, merging);
  } catch (error) {
    const cause = (error as Error).message.slice(0, 4000);
    const advice = `Nothing is lost. Approve ${name} again to retry, or reject it to have the agent bring it up to date.`;
    return record(site, merging, cause, `The merge failed. ${cause}\n\n${advice}`, remoteAfter(error));
  }
  await record(site, merging, null, [`Merged ${commit.slice(0, 12)} into ${work.base}.`, ...kept].join(" "));
}

/** Finishes a task whose pull request someone merged on GitHub. */
export async function followPullRequest(site: Site, taskId: string): Promise<void> {
  const merging = await site.project.readLocal((view) => readMerging(view, site, taskId));
  // A file that was included since is not in that pull request, so the task still needs its approval.
  if (!merging?.run.pullRequest || (merging.run.published?.commit ?? merging.commit) !== merging.commit) return;
  const repository = repositoryOf(site, merging.run);
  const { state, headRefOid } = await viewPullRequest(repository, merging.run.pullRequest);
  if (state !== "MERGED") return;
  // If the branch was rewritten there, the one here may be all that holds the work.
  const holdsAll = headRefOid === (merging.run.published?.head ?? merging.commit);
  const kept = await cleanUp(
    { ...site, own: { ...site.own, deleteBranch: site.own.deleteBranch && holdsAll } },
    repository,
    merging,
  );
  await record(site, merging, null, ["Its pull request was merged.", ...kept].join(" "));
}

/** A run that changed nothing has nothing to merge, so its worktree goes once its task is done. */
export async function tidyUnchanged(setup: Setup, taskId: string): Promise<void> {
  const run = await setup.project.readLocal(async (view) =>
    (await taskOf(view, taskId))?.status === "done" ? newestRun(view, taskId) : undefined,
  );
  if (!run?.work || run.commit || run.state !== "succeeded" || run.computer !== setup.project.session.device.id) return;
  await cleanUp(setup, repositoryOf(setup, run), { work: run.work, commit: run.work.start, runs: [] });
}
