import { existsSync, lstatSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isWithin } from "@openmates/automation/review/left-out";
import type { LeftOutFile } from "@openmates/automation/types";
import { isTemplateName, looksLikeCredential } from "./file-kinds.ts";
import type { Worktree } from "./worktree.ts";

const MOST_NAMED = 200;
/** Holds the name and the hash of each file that the set-up command left. */
const SET_UP_LIST = "openmates-set-up";

/** What the worktree's files are compared with, and the left-out ones that a reviewer has asked for. */
export interface Scope {
  start: string;
  included: string[];
}

/** Paths travel as Latin-1, which keeps the bytes of a name that is not UTF-8. */
export const readable = (path: string): string => Buffer.from(path, "latin1").toString();

/** False for a worktree that release 0.1.0 made. */
export const hasSetUpList = async (worktree: Worktree): Promise<boolean> =>
  existsSync(await worktree.gitFile(SET_UP_LIST));

/** Remembers the files that a set-up command left, ignored or not, since an agent can rewrite `.gitignore`. */
export async function noteSetUp(worktree: Worktree, source = worktree): Promise<void> {
  const status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching"];
  const rows = await source.list(status);
  const names = rows.flatMap((row) => (/^(\?\?|!!|A.|.A) /.test(row) ? row.slice(3) : []));
  // An ignored folder is one row, and only its credentials are worth the time that hashing takes.
  const ignored = await source.git(["ls-files", "--others", "--ignored", "--exclude-standard", "-z"]);
  for (const path of ignored.split("\0"))
    if (path && looksLikeCredential(source.path, path)) names.push(Buffer.from(path).toString("latin1"));
  const hashes = await hashFiles(source, names);
  writeFileSync(
    await worktree.gitFile(SET_UP_LIST),
    JSON.stringify(names.map((name) => [name, hashes.get(name) ?? null])),
  );
}

/**
 * The new files that stay out of the commit, by their names in Latin-1.
 * A file counts as new even if an earlier try committed it.
 */
export async function findLeftOut(worktree: Worktree, { start, included }: Scope): Promise<Map<string, LeftOutFile>> {
  const list = await worktree.gitFile(SET_UP_LIST);
  const fromSetUp = new Map<string, string | null>(existsSync(list) ? JSON.parse(readFileSync(list, "utf8")) : []);
  const [setUpPaths, setUpHashes] = [new Set([...fromSetUp.keys()].map(readable)), new Set(fromSetUp.values())];
  const wanted = new Set(included);
  const added = await Promise.all([
    worktree.list(["ls-files", "--others", "--exclude-standard", "-z"]),
    worktree.list(["diff-index", "--cached", "--name-only", "--no-renames", "--diff-filter=A", "-z", start]),
  ]);
  const names = added.flat().filter((name) => !isWithin(wanted, readable(name)));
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
async function hashFiles(worktree: Worktree, names: string[]): Promise<Map<string, string>> {
  const files = names.filter((name) => {
    const stats = lstatSync(join(worktree.path, readable(name)), { throwIfNoEntry: false });
    // Git reads one name from each line.
    return stats?.isFile() && stats.size > 0 && !/[\r\n]/.test(name);
  });
  if (files.length === 0) return new Map();
  const input = Buffer.from(files.map((name) => `./${name}\n`).join(""), "latin1");
  const hashes = (await worktree.git(["hash-object", "--stdin-paths"], { input })).split("\n");
  return new Map(files.map((name, index) => [name, hashes[index] as string]));
}

/** A commit's blobs, which are no secret. Templates do not count, since a copy of one is made to be filled in. */
async function blobsOf(worktree: Worktree, commit: string): Promise<Set<string | undefined>> {
  const rows = await worktree.repository.paths(["ls-tree", "-r", "-z", commit]);
  return new Set(rows.filter((row) => !isTemplateName(row)).map((row) => row.split(/\s/)[2]));
}

/** Where there are too many to read, as in a `node_modules` that is not ignored, it names their top folders. */
export function nameLeftOut(files: LeftOutFile[]): LeftOutFile[] {
  if (files.length <= MOST_NAMED) return files;
  const changed = files.filter((file) => file.changed);
  const folders = [...files, ...changed].map((file) => ({ ...file, path: file.path.replace(/\/.*/s, "/") }));
  return [...new Map(folders.map((file) => [file.path, file])).values()].slice(0, MOST_NAMED);
}
