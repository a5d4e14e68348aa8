import { realpathSync } from "node:fs";
import { join, sep } from "node:path";

/** True for the folder itself too. */
export function isInside(path: string, ...folders: string[]): boolean {
  return folders.some((folder) => join(path, sep).startsWith(join(folder, sep)));
}

/** Those that exist, as a sandbox sees them. */
export function realPaths(paths: string[]): string[] {
  const real = paths.flatMap((path) => {
    try {
      return realpathSync.native(path);
    } catch {
      // What this user cannot reach, a sandbox of theirs cannot either.
      return [];
    }
  });
  return [...new Set(real)];
}
