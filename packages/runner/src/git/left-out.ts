import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { isWithin } from "@openmates/automation/review/left-out";
import type { LeftOutFile } from "@openmates/automation/types";
import { isFuture } from "@openmates/sdk";
import { flaggedChanges } from "./changes.ts";
import { type Checkout, nameOf, readable } from "./checkout.ts";
import { isTemplateName, looksLikeCredential } from "./file-kinds.ts";

export const MOST_NAMED = 200;
/** Holds the name and the hash of each file that the set-up command left. */
const SET_UP_LIST = "openmates-set-up";

/** What the worktree's files are compared with, and the left-out ones that a reviewer has asked for. */
export interface Scope {
  start: string;
  included: string[];
}

/** False for a worktree that release 0.1.0 made. */
export const hasSetUpList = async (worktree: Checkout): Promise<boolean> => existsSync(worktree.gitFile(SET_UP_LIST));

/** Remembers the files that a set-up command left, ignored or not, since an agent can rewrite `.gitignore`. */
export async function noteSetUp(worktree: Checkout, source = worktree): Promise<void> {
  const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching"];
  const rows = await source.list([...status, "--ignore-submodules=all"]);
  const names = rows.flatMap((row) => (/^(\?\?|!!|A.|.A) /.test(row) ? row.slice(3) : []));
  // An ignored folder is one row, and only its credentials are worth the time that hashing takes.
  const ignored = await source.git(["ls-files", "--others", "--ignored", "--exclude-standard", "-z"]);
  for (const path of ignored.split("\0")) if (path && looksLikeCredential(source.path, path)) names.push(nameOf(path));
  // What it wrote into a tracked file and hid from git must not be committed as a copy either.
  names.push(...(await flaggedChanges(source)));
  const hashes = await hashFiles(source, names);
  writeFileSync(worktree.gitFile(SET_UP_LIST), JSON.stringify(names.map((name) => [name, hashes.get(name) ?? null])));
}

/** The hash of each file that set-up left, by its name, and the time at which it ended. */
export function readSetUp(worktree: Checkout): { files: Map<string, string | null>; endedAt: number } {
  const list = worktree.gitFile(SET_UP_LIST);
  if (!existsSync(list)) return { files: new Map(), endedAt: 0 };
  const { mtimeMs } = statSync(list);
  // If the clock has been put back since, any file may have changed.
  const endedAt = isFuture(mtimeMs / 1000, Date.now() / 1000) ? 0 : mtimeMs;
  return { files: new Map(JSON.parse(readFileSync(list, "utf8"))), endedAt };
}

/**
 * The new files that stay out of the commit, by their names in Latin-1.
 * A file counts as new even if an earlier try committed it.
 */
export async function findLeftOut(
  worktree: Checkout,
  { start, included }: Scope,
  untracked: string[],
): Promise<Map<string, LeftOutFile>> {
  const fromSetUp = readSetUp(worktree).files;
  const [setUpPaths, setUpHashes] = [new Set([...fromSetUp.keys()].map(readable)), new Set(fromSetUp.values())];
  const wanted = new Set(included);
  const staged = ["diff-index", "--cached", "--name-only", "--no-renames", "--diff-filter=A", "-z", start];
  // A folder that was included covers the files that it brought in, and none that came later.
  const names = [
    ...untracked.filter((name) => !wanted.has(readable(name))),
    ...(await worktree.list(staged)).filter((name) => !isWithin(wanted, readable(name))),
  ];
  const hashes = await hashFiles(worktree, names);
  const leftOut = new Map<string, LeftOutFile>();
  let known: Set<string | undefined> | undefined;
  for (const name of names) {
    const [path, hash = null] = [readable(name), hashes.get(name)];
    const isCopy = hash && setUpHashes.has(hash);
    if (isWithin(setUpPaths, path)) {
      const changed = fromSetUp.has(name) && fromSetUp.get(name) !== hash;
      leftOut.set(name, { path, reason: "setup", ...(changed && { changed }) });
    } else if (isCopy || looksLikeCredential(worktree.path, path)) {
      known ??= await blobsOf(worktree, start);
      if (!hash || !known.has(hash)) leftOut.set(name, { path, reason: isCopy ? "setup" : "credential" });
    }
  }
  return leftOut;
}

/** The blob id of each of these that is a plain file with something in it. */
async function hashFiles(worktree: Checkout, names: string[]): Promise<Map<string, string>> {
  const files = names.filter((name) => {
    const stats = worktree.stat(name);
    // Git reads one name from each line.
    return stats?.isFile() && stats.size > 0 && !/[\r\n]/.test(name);
  });
  if (files.length === 0) return new Map();
  // Git unquotes a line that begins with a quote.
  const input = Buffer.from(files.map((name) => `${name.replace(/^"/, './"')}\n`).join(""), "latin1");
  const hashes = (await worktree.git(["hash-object", "--stdin-paths"], { input })).split("\n");
  return new Map(files.map((name, index) => [name, hashes[index] as string]));
}

/** A commit's blobs, which are no secret. Templates do not count, since a copy of one is made to be filled in. */
async function blobsOf(worktree: Checkout, commit: string): Promise<Set<string | undefined>> {
  const rows = await worktree.repository.paths(["ls-tree", "-r", "-z", commit]);
  return new Set(rows.filter((row) => !isTemplateName(row)).map((row) => row.split(/\s/)[2]));
}

/** Where there are too many to read, as in a `node_modules` that is not ignored, it names their top folders. */
export function nameLeftOut(files: LeftOutFile[]): LeftOutFile[] {
  if (files.length <= MOST_NAMED) return files;
  const named = new Map<string, LeftOutFile>();
  for (const file of files) {
    const folder = file.path.replace(/\/.*/s, "/");
    const earlier = named.get(`${file.reason} ${folder}`);
    named.set(`${file.reason} ${folder}`, earlier ? { ...earlier, ...file, path: folder } : file);
  }
  return [...named.values()].slice(0, MOST_NAMED);
}
