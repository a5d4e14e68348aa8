// Reads the commits of a base branch.

import { fail } from "@openmates/sdk";
import type { Repository } from "../git/repository.ts";
import { revertsIn } from "./claims.ts";

export interface GitCommit {
  id: string;
  /** When it was committed, in Unix seconds. */
  time: number;
  author: string;
  subject: string;
  message: string;
  /** What a rebase or a cherry-pick keeps of it. */
  identity: string;
}

/** The commits that `end` has and `start` lacks. */
export interface Range {
  start: string | undefined;
  end: string;
}

const FORMAT = ["--no-show-signature", "--no-notes", "--encoding=UTF-8", "-z", "--format=%H%n%ct%n%at %ae%n%an%n%B"];
/** Lets git pass over most commits. */
const WORDS = ["--regexp-ignore-case", "--extended-regexp", "--grep=fix|close|resolve|This reverts commit"];

export const revisionsOf = ({ start, end }: Range): string[] => [end, ...(start ? [`^${start}`] : [])];

async function log(repository: Repository, ...choice: string[]): Promise<GitCommit[]> {
  const { ok, bytes, complete, tail } = await repository.attempt(["log", ...FORMAT, ...choice, "--"]);
  if (!ok) fail("INVALID_STATE", `git log failed: ${tail}`);
  if (!complete) fail("LIMIT_EXCEEDED", "Those commits' messages are over 16 MiB together. Give a shorter range.");
  const entries = bytes.toString().split("\0").filter(Boolean);
  return entries.map((entry) => {
    const [id = "", time, authored, author = "", ...lines] = entry.split("\n");
    const subject = lines[0]?.trim() ?? "";
    return { id, time: Number(time), author, subject, message: lines.join("\n"), identity: `${authored}\n${subject}` };
  });
}

/** The commits that may claim or revert something, oldest first. */
export function notableCommits(repository: Repository, range: Range): Promise<GitCommit[]> {
  return log(repository, "--topo-order", "--reverse", ...WORDS, ...revisionsOf(range));
}

/** Undefined if this clone lacks it. */
export async function readCommit(repository: Repository, id: string): Promise<GitCommit | undefined> {
  return (await repository.tipOf(id)) ? (await log(repository, "-1", id))[0] : undefined;
}

/** Of commits that are given oldest first, those that a later one takes back, unless that is taken back too. */
export function revertedAmong(commits: GitCommit[]): Set<string> {
  const reverted = new Set<string>();
  for (const { id, message } of commits.toReversed())
    if (!reverted.has(id)) for (const earlier of revertsIn(message)) reverted.add(earlier);
  return reverted;
}

/** What came onto the branch after `time`. It goes by the branch's own commits, so a merge brings in older ones. */
export async function rangeSince(repository: Repository, end: string, time: number): Promise<Range> {
  const start = await repository.git(["rev-list", "-1", "--first-parent", `--min-age=${Math.max(time, 0)}`, end, "--"]);
  return { start: start || undefined, end };
}

/**
 * Whether a shallow clone ends inside the range.
 * @param start - Where the range was meant to start, which the clone may lack.
 */
export async function isCutShort(repository: Repository, range: Range, start = range.start): Promise<boolean> {
  if ((await repository.git(["rev-parse", "--is-shallow-repository"])) !== "true") return false;
  const roots = await repository.git(["rev-list", "--max-parents=0", ...revisionsOf(range), "--"]);
  for (const root of roots.split("\n").filter(Boolean)) {
    // Only the object itself still names the parents that the clone lacks.
    const [header = ""] = (await repository.git(["cat-file", "commit", root])).split("\n\n");
    const parents = Array.from(header.matchAll(/^parent (\w+)$/gm), ([, parent]) => parent);
    if (parents.some((parent) => parent !== start)) return true;
  }
  return false;
}
