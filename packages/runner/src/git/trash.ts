// Deleting a large checkout takes seconds. So it is moved into the git folder, where the user's tools do not look, and
// is deleted from there while the work goes on.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { ifThere } from "./layout.ts";
import type { Repository } from "./repository.ts";

/** What is still there after this long has lost the process that was deleting it. */
const ABANDONED_MS = 60 * 60_000;
/** Some tools, such as Go's, leave folders that cannot be written. */
const DELETE = 'rm -rf -- "$@" || { find "$@" -type d -exec chmod u+rwx {} \\; ; rm -rf -- "$@"; }';

/** Moves folders away at once and in order. False if one could not be moved, as from another disk, and then the rest stay. */
export async function trash({ common, env }: Repository, folders: string[]): Promise<boolean> {
  const all = join(common, "openmates", "trash");
  mkdirSync(all, { recursive: true });
  const bin = mkdtempSync(`${all}/`);
  const isMoved = folders.every((folder, index) => move(folder, join(bin, String(index))));
  const timeOf = (path: string): number => ifThere(() => statSync(path).mtimeMs) ?? Number.POSITIVE_INFINITY;
  const abandoned = readdirSync(all)
    .map((name) => join(all, name))
    .filter((path) => timeOf(path) < timeOf(bin) - ABANDONED_MS);
  const child = spawn("/bin/sh", ["-c", DELETE, "sh", bin, ...abandoned], {
    cwd: "/",
    env: { PATH: `/usr/bin:/bin:${env.PATH ?? ""}` },
    stdio: "ignore",
    detached: true,
  });
  const ended = once(child, "exit").catch(() => {});
  if (env.OPENMATES_NO_BACKGROUND) await ended;
  else child.unref();
  return isMoved;
}

/** False if it cannot be renamed. */
export function move(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}
