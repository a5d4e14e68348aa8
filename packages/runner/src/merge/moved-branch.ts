import type { RunWork } from "@openmates/automation/computer/local-runner";
import type { StoredRun } from "@openmates/automation/records/run";
import { lastPublished, movedBranchError } from "@openmates/automation/review/moved-branch";
import { findBase } from "../git/base.ts";
import { RemoteBranch } from "../git/remote-branch.ts";
import type { Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import type { HandIn } from "./hand-in.ts";

/** The tip of a run's branch, if someone has changed its files since the hand-in. */
export async function movedTip(repository: Repository, { work, commit }: RunWork): Promise<string | undefined> {
  const tip = work && (await new Worktree(repository, work.name).tip());
  if (!work || !tip || tip === (commit ?? work.start)) return undefined;
  return (await repository.treeOf(tip)) === (await repository.treeOf(commit ?? work.start)) ? undefined : tip;
}

/**
 * The tip of the published branch, if someone has pushed to it since this hand-in or an earlier one went there.
 * @param runs - The task's runs on this computer.
 */
export async function pushedTip(
  repository: Repository,
  run: StoredRun,
  runs: StoredRun[],
): Promise<string | undefined> {
  const { work, remote } = run;
  const published = lastPublished(runs);
  if (!work || !remote || !published) return undefined;
  const branch = new RemoteBranch(new Worktree(repository, work.name), remote, runs);
  return repository.inTurn(async () =>
    branch.foreignTip(published.branch, async () => (await findBase(repository, work.base)).tip),
  );
}

/** A merge takes only what was handed in, so it would drop anything else on the branch. */
export async function requireUnmoved(repository: Repository, { run, runs }: HandIn, name: string): Promise<void> {
  // A pull request's branch is judged where it is merged.
  if ((await movedTip(repository, run)) || (!run.pullRequest && (await pushedTip(repository, run, runs))))
    movedBranchError(name);
}
