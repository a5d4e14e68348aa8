import { fail } from "@openmates/sdk";
import { repositoryOf } from "../config/config.ts";
import { type Base, fastForward } from "../git/base.ts";
import { combine } from "../git/merge-tree.ts";
import { pushCommit } from "../git/push.ts";
import type { Repository } from "../git/repository.ts";
import type { Runtime } from "../runs/runtime.ts";
import type { HandIn } from "./hand-in.ts";
import { forgeFor, landOnForge, wasMergedOnForge } from "./on-forge.ts";
import { commitToMerge, reviewedBase } from "./reviewed.ts";

/** Merges on this computer, then pushes the base or, if it has no remote, moves it. */
async function mergeWithGit(repository: Repository, handIn: HandIn, base: Base, message: string): Promise<void> {
  const { branch, remote, tip } = base;
  const head = await commitToMerge(repository, handIn, base);
  if (!head) return;
  const merged = await combine(repository, [tip, head], message, `It conflicts with ${branch}`);
  await (remote ? pushCommit(repository, { remote, branch }, merged) : fastForward(repository, branch, merged));
}

/**
 * Gets reviewed work into its base: through a pull request where the remote is a forge, and otherwise with git.
 * @returns False while the pull request waits.
 */
export async function mergeIntoBase(runtime: Runtime, handIn: HandIn, taskName: string): Promise<boolean> {
  const repository = repositoryOf(runtime, handIn.run);
  if (await wasMergedOnForge(runtime, handIn)) return true;
  // In one turn, so that no other task's merge moves the base between the fetch and the push.
  const { base, forge } = await repository.inTurn(async () => {
    const base = await reviewedBase(repository, handIn);
    const forge = await forgeFor(repository, handIn, base);
    if (!forge) await mergeWithGit(repository, handIn, base, `Merge ${taskName}`);
    return { base, forge };
  });
  const head = forge && (await commitToMerge(repository, handIn, base));
  if (!forge || !head) return true;
  const outcome = await landOnForge(runtime, handIn, { forge, base, head, check: async () => {} });
  if (outcome.state === "send_back") fail("INVALID_STATE", outcome.message);
  return outcome.state === "merged";
}
