import type { RunWork } from "@openmates/automation/computer/local-runner";
import type { StoredRun } from "@openmates/automation/records/run";
import { movedBranchError } from "@openmates/automation/review/moved-branch";
import type { Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";

const FETCH = ["fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--"];

/** The tip of a run's branch, if someone has changed its files since the hand-in. */
export async function movedTip(repository: Repository, { work, commit }: RunWork): Promise<string | undefined> {
  const tip = work && (await new Worktree(repository, work.name).tip());
  if (!work || !tip || tip === (commit ?? work.start)) return undefined;
  return (await repository.treeOf(tip)) === (await repository.treeOf(commit ?? work.start)) ? undefined : tip;
}

/** The tip of the published branch, if someone has pushed to it since this hand-in went there. */
export async function pushedTip(repository: Repository, run: StoredRun): Promise<string | undefined> {
  const { work, published, commit } = run;
  if (!work || !run.remote || !published || published.commit !== commit) return undefined;
  const remote = (await new Worktree(repository, work.name).mark("remote")) || run.remote;
  const ref = `refs/heads/${published.branch}`;
  const rows = (await repository.git(["ls-remote", "--", remote, ref])).split("\n");
  const tip = rows.find((row) => row.endsWith(`\t${ref}`))?.split("\t")[0];
  if (!tip || tip === published.head) return undefined;
  await repository.inTurn(() => repository.git([...FETCH, remote, ref]));
  return tip;
}

/** A merge takes only what was handed in, so it would drop anything else on the branch. */
export async function requireUnmoved(repository: Repository, { run }: { run: StoredRun }, name: string): Promise<void> {
  // A pull request's branch may also be moved by its forge, so that is judged where it is merged.
  if ((await movedTip(repository, run)) || (!run.pullRequest && (await pushedTip(repository, run))))
    movedBranchError(name);
}
