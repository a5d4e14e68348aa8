import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Folder } from "@openmates/sdk";

/** `path`, then each folder above it. */
function upFrom(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...upFrom(dirname(path))];
}

function real(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}

/** The repository of which `top` is a work tree, if it is one. See gitrepository-layout(5). */
function repositoryOf(top: string): Pick<Folder, "root" | "checkout"> | undefined {
  const dotGit = join(top, ".git");
  if (existsSync(join(dotGit, "HEAD"))) return { root: top };
  if (!existsSync(dotGit) || !statSync(dotGit).isFile()) return undefined;
  const pointer = /^gitdir: (.+)/.exec(readFileSync(dotGit, "utf8"))?.[1];
  if (!pointer) return undefined;
  const gitDir = resolve(top, pointer);
  const commonPointer = join(gitDir, "commondir");
  const common = real(existsSync(commonPointer) ? resolve(gitDir, readFileSync(commonPointer, "utf8").trim()) : gitDir);
  // A bare repository or a submodule has no main work tree that its other work trees could name.
  if (basename(common) === ".git") return { root: dirname(common) };
  return existsSync(commonPointer) ? { root: common } : { root: common, checkout: top };
}

/** Reads git's own files, since starting git would take longer than the whole command. */
export function findFolder(cwd: string): Folder {
  const here = real(cwd);
  const above = upFrom(here);
  for (const [depth, top] of above.entries()) {
    const repository = repositoryOf(top);
    if (!repository) continue;
    const { root } = repository;
    const inRepository = above.slice(0, depth + 1).flatMap((path) => [path, join(root, relative(top, path))]);
    const outside = [...above.slice(depth + 1), ...upFrom(root)];
    return { ...repository, workTree: top, inRepository: true, lookup: [...new Set([...inRepository, ...outside])] };
  }
  return { root: here, inRepository: false, lookup: above };
}
