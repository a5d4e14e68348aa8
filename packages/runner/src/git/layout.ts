// Where a repository keeps its parts. See gitrepository-layout(5).

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";

/** True for a bare repository, and for the git folder of a submodule or of `--separate-git-dir`. */
export const isGitFolder = (path: string): boolean =>
  ["HEAD", "objects", "refs"].every((name) => existsSync(join(path, name))) && !existsSync(join(path, ".git"));

export const liesInGitFolder = (path: string): boolean =>
  isGitFolder(path) || (path !== dirname(path) && liesInGitFolder(dirname(path)));
