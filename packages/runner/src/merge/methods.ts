import { fail, pause } from "@openmates/sdk";
import { repositoryOf } from "../config/config.ts";
import { type Forge, forgeOf, mergePullRequest, viewPullRequest } from "../forge/github.ts";
import { type Base, fastForward } from "../git/base.ts";
import { combine } from "../git/merge-tree.ts";
import { pushCommit } from "../git/push.ts";
import type { Repository } from "../git/repository.ts";
import type { Runtime } from "../runs/runtime.ts";
import { changeRun } from "../runs/transitions.ts";
import type { HandIn } from "./hand-in.ts";
import { pushBranch } from "./publish.ts";
import { commitToMerge, reviewedBase } from "./reviewed.ts";

/** A forge takes a moment to show a push in its pull request. */
const HEAD_POLLS = 10;
const HEAD_POLL_MS = 1000;

/** Merges on this computer, then pushes the base or, if it has no remote, moves it. */
async function mergeWithGit(repository: Repository, handIn: HandIn, base: Base, message: string): Promise<void> {
  const { branch, remote, tip } = base;
  if (handIn.runs.some(({ pullRequest }) => pullRequest)) {
    const cause = remote ? "gh is no longer logged in" : `${branch} tracks no remote that has it`;
    fail("NOT_CONFIGURED", `It has a pull request, and ${cause}.`);
  }
  const head = await commitToMerge(repository, handIn, base);
  if (!head) return;
  const merged = await combine(repository, [tip, head], message, `It conflicts with ${branch}`);
  await (remote ? pushCommit(repository, { remote, branch }, merged) : fastForward(repository, branch, merged));
}

/** Pushes `head`, records its pull request, and returns that one's address once the forge shows the push. */
async function offerToForge(
  runtime: Runtime,
  handIn: HandIn,
  head: string,
  remote: string,
  forge: Forge,
): Promise<string> {
  const repository = repositoryOf(runtime, handIn.run);
  const { error, ...published } = await pushBranch(repository, handIn, head, remote, forge);
  const url = published.pullRequest;
  await changeRun(runtime, handIn.run.id, ({ card }) => ({
    run: published,
    task:
      url && url !== card.pullRequestUrl
        ? { message: `Pull request: ${url}`, set: { pullRequestUrl: url } }
        : undefined,
  }));
  if (error || !url) fail("INVALID_STATE", `There is no pull request. ${error}`);
  for (let poll = 0; poll < HEAD_POLLS && (await viewPullRequest(repository, url)).head !== head; poll++)
    await pause(HEAD_POLL_MS, runtime.signal);
  return url;
}

/**
 * Gets reviewed work into its base: through a pull request where the remote is a forge, and otherwise with git.
 * @returns False while the pull request waits in a merge queue.
 */
export async function mergeIntoBase(runtime: Runtime, handIn: HandIn, taskName: string): Promise<boolean> {
  const { run, work, commit } = handIn;
  const repository = repositoryOf(runtime, run);
  const earlier = run.pullRequest ? await viewPullRequest(repository, run.pullRequest) : undefined;
  if (earlier?.isMerged && (run.published?.commit ?? commit) === commit) return true;
  // In one turn, so that no other task's merge moves the base between the fetch and the push.
  const { base, forge } = await repository.inTurn(async () => {
    const base = await reviewedBase(repository, handIn);
    const forge = base.remote ? await forgeOf(repository, base.remote) : undefined;
    if (!forge) await mergeWithGit(repository, handIn, base, `Merge ${taskName}`);
    return { base, forge };
  });
  if (!base.remote || !forge) return true;
  const head = await commitToMerge(repository, handIn, base);
  if (!head) return true;
  const isCurrent =
    earlier?.isOpen && earlier.base === work.base && earlier.head === head && run.published?.head === head;
  const url = isCurrent ? earlier.url : await offerToForge(runtime, handIn, head, base.remote, forge);
  await mergePullRequest(repository, url, head, runtime.settings.mergeMethod ?? "merge");
  return (await viewPullRequest(repository, url)).isMerged;
}
