import { runsOf, type StoredRun, taskOf } from "@openmates/automation/records/run";
import type { RunValue } from "@openmates/automation/records/run-schema";
import { textOf } from "@openmates/automation/review/record";
import { fail, nameOf, type ProjectView } from "@openmates/sdk";
import { type Forge, forgeOf, openPullRequest } from "../forge/github.ts";
import { addedMarkers } from "../git/conflict-markers.ts";
import { looksLikeCredential } from "../git/file-kinds.ts";
import { RemoteBranch } from "../git/remote-branch.ts";
import { type Base, messageOf, type Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import type { Work } from "../job/workspace.ts";

/** A run's commit, with what the log knows that bears on sending it anywhere. */
export interface HandIn {
  run: StoredRun;
  work: Work;
  commit: string;
  /** The task's runs on this computer. */
  runs: StoredRun[];
  /** The commits that it was stacked on. `isPublic` says that one still stands, and is on the remote as it is. */
  below: { name: string; commit: string; isMerged: boolean; isPublic: boolean }[];
}

export type Published = Pick<RunValue, "published" | "pullRequest">;

/** The work would go somewhere other than where its review says. */
class RemoteChanged extends Error {
  readonly remote: string | null;

  constructor({ branch, remote }: Base) {
    const now = remote ? `go to ${remote}` : "stay on this computer";
    super(`The remote of ${branch} has changed since the work was handed in, so it would now ${now}. Review it again.`);
    this.remote = remote;
  }
}

/** Fetches the base. Refuses if its remote is not the one that the review shows. Release 0.1.0 stored none. */
export async function reviewedBase(repository: Repository, { run, work }: HandIn): Promise<Base> {
  const base = await repository.freshBase(work.base);
  if (run.text && base.remote !== run.remote) throw new RemoteChanged(base);
  return base;
}

/** What a run must record after this error, so that its next review shows where the work would go. */
export const remoteAfter = (error: unknown): { remote?: string | null } =>
  error instanceof RemoteChanged ? { remote: error.remote } : {};

export async function readHandIn(view: ProjectView, run: StoredRun): Promise<HandIn | undefined> {
  const { work, commit } = run;
  if (!work || !commit) return undefined;
  const runsHere = async (task: string): Promise<StoredRun[]> => {
    const runs: StoredRun[] = [];
    for await (const other of runsOf(view, task)) if (other.computer === run.computer) runs.push(other);
    return runs;
  };
  const below: HandIn["below"] = [];
  for (const stacked of work.stackedOn) {
    const [dependency, runs] = [await taskOf(view, stacked.task), await runsHere(stacked.task)];
    // A run is kept until its work is merged, so a done task's run can be gone only after that.
    const wasCleared = dependency?.status === "done" && !runs.some((other) => other.commit === stacked.commit);
    below.push({
      name: dependency ? nameOf(view, dependency) : "a deleted task",
      commit: stacked.commit,
      isMerged: (wasCleared && !dependency.card.merge) || runs.some(({ merge }) => merge?.state === "merged"),
      isPublic: dependency?.status === "awaiting_approval" && runs[0]?.published?.head === stacked.commit,
    });
  }
  return { run, work, commit, runs: await runsHere(run.task), below };
}

export function remoteBranchOf(worktree: Worktree, remote: string, runs: StoredRun[]): RemoteBranch {
  return new RemoteBranch(
    worktree,
    remote,
    runs.flatMap(({ commit }) => commit ?? []),
  );
}

/** Release 0.1.0 handed in work without the checks that a hand-in now passes. */
async function refuseUnchecked(repository: Repository, { run, work, commit }: HandIn): Promise<void> {
  const { path: root } = new Worktree(repository, work.name);
  const added = await repository.paths(["diff-tree", "-r", "--name-only", "--diff-filter=A", "-z", work.start, commit]);
  const { files } = await repository.diff(work.start, commit);
  const wasBinary = new Set(run.diff?.files.flatMap(({ path, added }) => (added === null ? path : [])));
  const faults = {
    "adds conflict markers to": (await addedMarkers(repository, work.start, commit)).map(({ path }) => path),
    "adds what looks like a credential in": added.filter((path) => looksLikeCredential(root, path)),
    "was not shown as text in": files.flatMap(({ path, added }) => (added !== null && wasBinary.has(path) ? path : [])),
  };
  for (const [fault, paths] of Object.entries(faults))
    if (paths.length > 0) fail("INVALID_STATE", `It ${fault}: ${paths.join(", ")}. It must be handed in again.`);
}

/**
 * The reviewed diff as one commit whose parent the base already has. Whatever else the handed-in commit reaches stays
 * behind: a dependency's rejected work, history that the base has since dropped, or the tries that 0.1.0 kept.
 * @param onPublic - Lets it stay on dependencies that are published but not merged.
 */
export async function reviewedCommit(
  repository: Repository,
  handIn: HandIn,
  { branch, tip }: Base,
  { onPublic = false } = {},
): Promise<string> {
  const { run, work, commit, below } = handIn;
  if (!run.text) await refuseUnchecked(repository, handIn);
  const waiting: HandIn["below"] = [];
  for (const stacked of below)
    if (!stacked.isMerged && !(await repository.contains(tip, stacked.commit))) waiting.push(stacked);
  if (waiting[0] && !(await repository.contains(tip, work.start))) {
    const known = waiting.flatMap(({ commit, isPublic }) => (isPublic ? commit : []));
    const unknown = await repository.git(["rev-list", "--no-merges", "-1", work.start, "--not", tip, ...known]);
    if (onPublic && run.text && !unknown) return commit;
    fail("INVALID_STATE", `It is built on work of ${waiting[0].name} that was not merged.`);
  }
  // What is published stays as it is if it can, since a new commit starts the forge's checks over.
  const standing = run.published?.commit === commit ? run.published.head : commit;
  const [parent, ...more] = (await repository.git(["rev-parse", `${standing}^@`])).split("\n");
  const isOwn = standing !== commit || (parent === work.start && !!run.text);
  if (isOwn && parent && more.length === 0 && (await repository.contains(tip, parent))) return standing;

  const message = messageOf(textOf(run, work));
  if (await repository.contains(tip, work.start)) return repository.commit(`${commit}^{tree}`, [work.start], message);
  const { tree, conflicts } = await repository.replay(work.start, commit, tip);
  if (conflicts.length > 0) fail("INVALID_STATE", `It conflicts with ${branch} in: ${conflicts.join(", ")}.`);
  return repository.commit(tree, [tip], message);
}

/** Pushes `head` to the task's branch and, with a forge, opens its pull request. */
export async function pushBranch(
  repository: Repository,
  { run, work, commit, runs }: HandIn,
  head: string,
  remote: string,
  forge: Forge | undefined,
): Promise<Published & { error?: string }> {
  const remoteBranch = remoteBranchOf(new Worktree(repository, work.name), remote, runs);
  const branch = await repository.inTurn(() => remoteBranch.push(head, run.task));
  const published = { commit, head, branch };
  try {
    // Only a new hand-in has new text, and a person may have improved what is there.
    const replacesText = !!run.text && !run.pullRequest;
    const branches = { head: branch, base: work.base };
    return {
      published,
      pullRequest: forge
        ? await openPullRequest(repository, forge, branches, textOf(run, work), { replacesText })
        : run.pullRequest,
    };
  } catch (error) {
    return { published, pullRequest: run.pullRequest, error: (error as Error).message };
  }
}

/** Before approval, because a person asked for that. `note` says how far it got, for the task. */
export async function publish(
  repository: Repository,
  handIn: HandIn,
): Promise<Partial<Published> & { remote?: string | null; note: string; failed: boolean }> {
  try {
    const base = await repository.inTurn(() => reviewedBase(repository, handIn));
    if (!base.remote) fail("INVALID_STATE", `No remote has ${base.branch}, so its work stays on this computer.`);
    const head = await reviewedCommit(repository, handIn, base, { onPublic: true });
    const forge = await forgeOf(repository, base.remote);
    const { error, ...done } = await pushBranch(repository, handIn, head, base.remote, forge);
    if (forge && !error) return { ...done, note: `Pull request: ${done.pullRequest}`, failed: false };
    const why = error ?? `gh is not logged in where ${base.remote} is.`;
    const note = `The branch ${done.published?.branch} was pushed, but there is no pull request. ${why}`;
    return { ...done, note, failed: !!error };
  } catch (error) {
    return {
      ...remoteAfter(error),
      note: `It was not published. ${(error as Error).message.slice(0, 4000)}`,
      failed: true,
    };
  }
}
