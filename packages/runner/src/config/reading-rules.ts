import { existsSync } from "node:fs";
import { join } from "node:path";
import { credentialPaths, isCredential, isInside, outermost, realPaths } from "@openmates/agents/sandbox";
import { linkedWorktrees } from "../git/layout.ts";
import { Repository } from "../git/repository.ts";
import { isRunnersOwn } from "../git/worktree.ts";
import type { RunnerConfig } from "./config.ts";

/** Untracked credentials, such as `.env`. What git tracks is in every worktree, so it is no secret from a run. */
async function checkoutCredentials(repository: Repository): Promise<string[]> {
  const list = async (...more: string[]): Promise<string[]> =>
    (await repository.ask(["ls-files", "--others", "--exclude-standard", "-z", ...more]))?.split("\0") ?? [];
  const untracked = (await Promise.all([list(), list("--ignored", "--directory")])).flat();
  return untracked.filter((path) => isCredential(repository.root, path)).map((path) => join(repository.root, path));
}

/** A bare repository has no checkout but the worktrees that its user made. */
function checkoutsOf(repository: Repository): string[] {
  const { root, common } = repository;
  const isBare = !existsSync(join(common, "index"));
  return [root, ...(isBare ? linkedWorktrees(common) : []).flatMap((one) => (isRunnersOwn(one) ? [] : one.path))];
}

/** What neither an agent nor its code may read: the board's keys, and the user's logins and secrets. */
async function deniedPaths({ computer: { stateDir, env }, folders }: RunnerConfig): Promise<string[]> {
  const roots = realPaths([...folders.values()].flatMap((folder) => checkoutsOf(new Repository(folder, env))));
  const inCheckouts = await Promise.all(roots.map((root) => checkoutCredentials(new Repository(root, env))));
  const credentials = realPaths([...credentialPaths(env), ...inCheckouts.flat()]);
  const paths = [
    ...realPaths([stateDir]),
    ...credentials.filter((path) => !roots.some((root) => isInside(root, path))),
  ];
  return outermost(paths);
}

/** What this computer's owner keeps from every sandbox, and what they have opened to it. */
export async function readingRules(config: RunnerConfig): Promise<{ deniedPaths: string[]; readablePaths: string[] }> {
  return { deniedPaths: await deniedPaths(config), readablePaths: config.settings.readable ?? [] };
}
