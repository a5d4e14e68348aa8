import { fail, nameOf, type Replica, type TaskSummary } from "@openmates/sdk";
import { editIntents, type TaskEdit } from "@openmates/sdk/tasks/change-tasks";
import { commitNow } from "../commit.ts";
import { mergePullRequest, viewPullRequest } from "../git/pull-request.ts";
import type { Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import type { Work } from "../job/workplace.ts";
import { callerFor } from "../loop/moves.ts";
import { repositoryOf, type Setup, type Site } from "../loop/site.ts";
import { mayDecide } from "../roles.ts";
import { newestRun, readRun, runIntent, runsOf, type StoredRun, taskOf } from "../runs/store.ts";
import { obeyedMerge } from "./approvals.ts";
import { submissionOf } from "./record.ts";

interface Merging {
  task: TaskSummary;
  name: string;
  run: StoredRun;
  work: Work;
  commit: string;
  /** The entry of the approval, or zero. */
  order: number;
  /** For each commit that it was stacked on, what was merged of that task. */
  below: { name: string; stacked: string; merged: string | undefined }[];
}

async function readMerging(view: Replica, { own }: Setup, taskId: string): Promise<Merging | undefined> {
  const task = await taskOf(view, taskId);
  const run = task?.status === "awaiting_approval" ? (await submissionOf(view, task))?.run : undefined;
  if (!task || !run?.work || !run.commit || run.merge?.state === "merged") return undefined;
  const below: Merging["below"] = [];
  for (const { task: id, commit: stacked } of run.work.stackedOn) {
    const dependency = await taskOf(view, id);
    let merged: string | undefined;
    for await (const other of runsOf(view, id))
      if (other.computer === run.computer && other.merge?.state === "merged") merged ??= other.commit ?? undefined;
    below.push({ name: dependency ? nameOf(view, dependency) : "a deleted task", stacked, merged });
  }
  const order = (await obeyedMerge(view, run, task, own.trust))?.seq ?? 0;
  return { task, name: nameOf(view, task), run, work: run.work, commit: run.commit, order, below };
}

async function mergeWithGit(repository: Repository, { name, work, commit }: Merging): Promise<void> {
  const { branch, remote, tip, stale } = await repository.base(work.base);
  if (stale) fail("INVALID_STATE", `${branch} could not be fetched: ${stale}`);
  const merged = await repository.combine(tip, commit, `Merge ${name}`);
  if ("conflicts" in merged) fail("INVALID_STATE", `It conflicts with ${branch} in: ${merged.conflicts.join(", ")}.`);
  if (merged.commit === tip) return;
  if (remote) return repository.push(remote, merged.commit, branch);
  await repository.fastForward(branch, merged.commit);
}

/** False while a pull request waits in a merge queue. */
async function carryOutMerge(site: Site, repository: Repository, merging: Merging): Promise<boolean> {
  const { run, commit, work } = merging;
  for (const { name, stacked, merged } of merging.below) {
    const isIn =
      (merged && (await repository.contains(merged, stacked))) ||
      (await repository.contains((await repository.base(work.base)).tip, stacked));
    if (!isIn) fail("INVALID_STATE", `It is built on work of ${name} that was not merged.`);
  }
  if (!run.pullRequest) {
    await repository.inTurn(() => mergeWithGit(repository, merging));
    return true;
  }
  const isMerged = async (url: string): Promise<boolean> => (await viewPullRequest(repository, url)).state === "MERGED";
  if (await isMerged(run.pullRequest)) return true;
  await mergePullRequest(repository, run.pullRequest, commit, site.own.mergeMethod ?? "merge");
  return isMerged(run.pullRequest);
}

/** Sentences on whatever had to stay. */
async function cleanUp(
  site: Setup,
  repository: Repository,
  { work, commit }: Pick<Merging, "work" | "commit">,
): Promise<string[]> {
  const worktree = new Worktree(repository, work.name);
  const kept = await repository.inTurn(() => worktree.remove(commit));
  if (kept) return [`The worktree ${worktree.name} stays, because ${kept}.`];
  if (!site.own.deleteBranch) return [];
  const stays = await repository.inTurn(() => worktree.deleteBranch(commit));
  if (stays) return [`The branch ${worktree.branch} stays, because ${stays}.`];
  const [remote, ref] = [await repository.remote(), `refs/heads/${worktree.branch}`];
  // It may be gone already, or have been pushed to, and either way it is not ours to delete.
  if (remote)
    await repository.attempt(["push", "--quiet", `--force-with-lease=${ref}:${commit}`, "--", remote, `:${ref}`]);
  return [];
}

async function record(
  site: Site,
  { run: { id }, name, task: { card }, order }: Merging,
  error: string | null,
  message: string,
): Promise<void> {
  await commitNow(site.project, async (view, newId) => {
    const run = await readRun(view, id);
    const task = run && (await taskOf(view, run.task));
    if (!run || !task) return [];
    const mayFinish = task.status === "awaiting_approval" && (await mayDecide(view, view.account));
    const also = [runIntent(run, { merge: { state: error ? "failed" : "merged", order, error } })];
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
    return record(site, merging, cause, `The merge failed. ${cause}\n\n${advice}`);
  }
  await record(site, merging, null, [`Merged ${commit.slice(0, 12)} into ${work.base}.`, ...kept].join(" "));
}

/** Finishes a task whose pull request someone merged on GitHub. */
export async function followPullRequest(site: Site, taskId: string): Promise<void> {
  const merging = await site.project.readLocal((view) => readMerging(view, site, taskId));
  if (!merging?.run.pullRequest) return;
  const repository = repositoryOf(site, merging.run);
  const { state, headRefOid } = await viewPullRequest(repository, merging.run.pullRequest);
  if (state !== "MERGED") return;
  // If the branch was rewritten there, the one here may be all that holds the work.
  const holdsAll = headRefOid === merging.commit;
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
  await cleanUp(setup, repositoryOf(setup, run), { work: run.work, commit: run.work.start });
}
