import type { RunValue } from "@openmates/automation/records/run-schema";
import { textOf } from "@openmates/automation/review/record";
import { fail } from "@openmates/sdk";
import { type Forge, forgeOf, openPullRequest } from "../forge/github.ts";
import { RemoteBranch } from "../git/remote-branch.ts";
import type { Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import type { HandIn } from "./hand-in.ts";
import { remoteAfter, reviewedBase, reviewedCommit } from "./reviewed.ts";

export type Published = Pick<RunValue, "published" | "pullRequest">;

/** An error's message, short enough to store. */
export const causeOf = (error: unknown): string => (error as Error).message.slice(0, 4000);

/** Pushes `head` to the task's branch and, with a forge, opens its pull request. */
export async function pushBranch(
  repository: Repository,
  { run, work, commit, runs }: HandIn,
  head: string,
  remote: string,
  forge: Forge | undefined,
): Promise<Published & { error?: string }> {
  const remoteBranch = new RemoteBranch(new Worktree(repository, work.name), remote, runs);
  const branch = await repository.inTurn(() => remoteBranch.push(head, run.task));
  const published = { commit, head, branch };
  try {
    // Only a new hand-in has new text, and a person may have improved what is there.
    const replacesText = !!run.text && !run.pullRequest;
    const branches = { head: branch, base: work.base };
    const opened = forge && (await openPullRequest(repository, forge, branches, textOf(run, work), { replacesText }));
    return { published, pullRequest: opened ?? run.pullRequest };
  } catch (error) {
    return { published, pullRequest: run.pullRequest, error: (error as Error).message };
  }
}

/** Pushes work before its approval, because a person asked for that. `note` tells the task how far it got. */
export async function publish(
  repository: Repository,
  handIn: HandIn,
): Promise<Partial<RunValue> & { note: string; failed: boolean }> {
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
    return { ...remoteAfter(error), note: `It was not published. ${causeOf(error)}`, failed: true };
  }
}
