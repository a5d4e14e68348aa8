// Where a repository keeps its parts. See gitrepository-layout(5).

import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { realPaths } from "@openmates/agents/sandbox";
import type { Environment } from "@openmates/agents/system";

export const WORKTREES = ".worktrees";

/** A work tree that `git worktree add` made, and its own part of the git folder. */
export interface LinkedWorktree {
  path: string;
  gitDir: string;
}

/** True for a bare repository, and for the git folder of a submodule or of `--separate-git-dir`. */
export const isGitFolder = (path: string): boolean =>
  ["HEAD", "objects", "refs"].every((name) => existsSync(join(path, name))) && !existsSync(join(path, ".git"));

export const liesInGitFolder = (path: string): boolean =>
  isGitFolder(path) || (path !== dirname(path) && liesInGitFolder(dirname(path)));

/** Empty if git fails. */
export function revParse(option: string, cwd: string, env: Environment): string {
  const { status, stdout } = spawnSync("git", ["rev-parse", "--path-format=absolute", option], { cwd, env });
  return status === 0 ? stdout.toString().trimEnd() : "";
}

/** The git folder of a checkout that simply holds it. Starting git to ask would block the process. */
export function ownGitFolder(root: string): string | undefined {
  const folder = join(root, ".git");
  return isGitFolder(folder) && !existsSync(join(folder, "commondir")) ? realPaths([folder])[0] : undefined;
}

/** The checkout that a git folder names, as a submodule's does. Any other folder stands for itself. */
export const checkoutAt = (folder: string, env: Environment): string =>
  (isGitFolder(folder) && revParse("--show-toplevel", folder, env)) || folder;

/** No run may write a git folder, so a bare repository's worktrees lie beside it. */
export function defaultWorktrees(root: string): string {
  const folder = isGitFolder(root) ? root.replace(/(?<=[^/])\.git$/, "") + WORKTREES : join(root, WORKTREES);
  return realPaths([folder])[0] ?? folder;
}

/** Read from the git folder, and never from the work trees' own `.git` files. */
export function linkedWorktrees(common: string): LinkedWorktree[] {
  const all = join(common, "worktrees");
  return (common && existsSync(all) ? readdirSync(all) : []).flatMap((name) => {
    const gitDir = join(all, name);
    const pointer = textOf(join(gitDir, "gitdir"));
    return pointer ? { path: dirname(resolve(gitDir, pointer)), gitDir } : [];
  });
}

/** Another process may remove a file at any moment, so one that cannot be read counts as missing. */
export function ifThere<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export const textOf = (file: string): string | undefined => ifThere(() => readFileSync(file, "utf8").trim());
