import type { RunValue } from "@openmates/automation/records/run-schema";
import { textOf } from "@openmates/automation/review/record";
import { fail } from "@openmates/sdk";
import { branchHome, forgeOf } from "../forge/detect.ts";
import { type Forge, viewPullRequest } from "../forge/forge.ts";
import type { Base } from "../git/base.ts";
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
  base: Base,
  forge: Forge | undefined,
): Promise<Published & { error?: string }> {
  const remote = base.remote ?? fail("INVALID_STATE", `No remote has ${base.branch}.`);
  const home = forge ? await branchHome(repository, forge, { ...base, remote }) : { remote, path: "" };
  const remoteBranch = new RemoteBranch(new Worktree(repository, work.name), home.remote, runs);
  const source = { path: home.path, branch: await remoteBranch.name(run.task) };
  const found = await forge?.find(source, base.branch);
  const open = forge && found ? await viewPullRequest(forge, found) : undefined;
  // Auto-merge stays on after a push, and would merge a commit that nobody has approved.
  const beforePush = async (): Promise<void> => open && forge?.withdraw(open);
  await repository.inTurn(() =>
    remoteBranch.push(head, { task: run.task, name: source.branch, baseTip: base.tip, beforePush }),
  );
  const published = { commit, head, branch: source.branch };
  try {
    const text = textOf(run, work);
    // Only a new hand-in has new text, and a person may have improved what is there. The older text will do, too.
    if (open && run.text && !run.pullRequest) await forge?.setText(open, text).catch(() => {});
    return { published, pullRequest: found ?? (await forge?.open(source, base.branch, text)) ?? run.pullRequest };
  } catch (error) {
    return { published, pullRequest: run.pullRequest, error: (error as Error).message };
  }
}

/**
 * Pushes work before its approval, because a person asked for that. `note` tells the task how far it got. The `cause`
 * of a failure may hold a remote's words, so it must stay out of comments, which reach agents.
 */
export async function publish(
  repository: Repository,
  handIn: HandIn,
): Promise<Partial<RunValue> & { note: string; cause?: string }> {
  try {
    const base = await repository.inTurn(() => reviewedBase(repository, handIn));
    if (!base.remote) fail("INVALID_STATE", `No remote has ${base.branch}, so its work stays on this computer.`);
    const head = await reviewedCommit(repository, handIn, base, { onPublic: true });
    const forge = await forgeOf(repository, base.remote);
    const { error, ...done } = await pushBranch(repository, handIn, head, base, forge);
    if (forge && !error) return { ...done, note: `Pull request: ${done.pullRequest}` };
    const note = `The branch ${done.published?.branch} was pushed, but there is no pull request.`;
    if (error) return { ...done, note, cause: error };
    return { ...done, note: `${note} This computer knows no forge where ${base.remote} is.` };
  } catch (error) {
    return { ...remoteAfter(error), note: "It was not published.", cause: causeOf(error) };
  }
}
