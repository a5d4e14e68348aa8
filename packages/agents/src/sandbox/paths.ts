import { existsSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";

/** True for the folder itself too. */
export function isInside(path: string, ...folders: string[]): boolean {
  return folders.some((folder) => join(path, sep).startsWith(join(folder, sep)));
}

/** Those that exist, as a sandbox sees them. */
export function realPaths(paths: string[]): string[] {
  return [...new Set(paths.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
}
