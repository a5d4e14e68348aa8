import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "@openmates/agents/system";
import type { Repository } from "./repository.ts";

const LFS_PUSH_MS = 30 * 60_000;
/** The user's settings could otherwise send tags and submodules along. */
const PUSH = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"];

/** In a mirror clone, git would refuse to push one branch. */
function unmirrored({ env }: Repository, remote: string): { env: Environment } {
  const index = Number(env.GIT_CONFIG_COUNT ?? 0);
  const setting = { [`GIT_CONFIG_KEY_${index}`]: `remote.${remote}.mirror`, [`GIT_CONFIG_VALUE_${index}`]: "false" };
  return { env: { ...setting, GIT_CONFIG_COUNT: String(index + 1) } };
}

/** @param replacing - The tip that it may overwrite, or empty for a branch that must be new. */
export async function pushCommit(
  repository: Repository,
  { remote, branch, replacing }: { remote: string; branch: string; replacing?: string },
  commit: string,
): Promise<void> {
  const ref = `refs/heads/${branch}`;
  // Git LFS uploads from a hook, and those are off, so its files are sent first.
  const hasLfsFiles = existsSync(join(await repository.commonFolder(), "lfs", "objects"));
  if (hasLfsFiles && (await repository.ask(["config", "--get-regexp", "^filter\\.lfs\\."]))) {
    const input = `${commit} ${commit} ${ref} ${"0".repeat(commit.length)}\n`;
    await repository.git(["lfs", "pre-push", remote], { input, timeoutMs: LFS_PUSH_MS });
  }
  const lease = replacing === undefined ? [] : [`--force-with-lease=${ref}:${replacing}`];
  await repository.git([...PUSH, ...lease, "--", remote, `${commit}:${ref}`], unmirrored(repository, remote));
}

/** Deletes a remote's branch only if it is still at `tip`. */
export async function deleteRemote(repository: Repository, remote: string, branch: string, tip: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  await repository.attempt(
    [...PUSH, `--force-with-lease=${ref}:${tip}`, "--", remote, `:${ref}`],
    unmirrored(repository, remote),
  );
}
