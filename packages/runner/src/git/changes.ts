// What differs between a work tree and its index. `git add` and `git status` would run git inside any repository that
// an agent nested there, with the programs that its config names, so only plumbing is used.

import type { ExecOptions } from "../system/exec.ts";
import { type Checkout, listOf } from "./checkout.ts";

export const GITLINK = "160000";
const UNTRACKED = ["ls-files", "--others", "--exclude-standard", "-z"];

/** Paths, as Latin-1. */
export interface Changes {
  added: string[];
  modified: string[];
  removed: string[];
}

async function trackedChanges(checkout: Checkout, options?: Partial<ExecOptions>): Promise<Omit<Changes, "added">> {
  await checkout.git(["update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh"], options);
  const rows = await checkout.list(["diff-files", "--raw", "--ignore-submodules=dirty", "-z"], options);
  const [modified, removed] = [new Set<string>(), new Set<string>()];
  for (let index = 0; index < rows.length; index += 2) {
    const [row = "", name = ""] = rows.slice(index, index + 2);
    const [before, after] = row.slice(1).split(" ");
    // Which commit a submodule is at is never taken from files that an agent can write.
    if (before === GITLINK && after === GITLINK) continue;
    (row.endsWith("D") || after === GITLINK ? removed : modified).add(name);
  }
  return { modified: [...modified], removed: [...removed] };
}

/** Git stops at a folder with a `.git` of its own, unless the index has a file in it. So a spare index is given one. */
function untrackedIn(checkout: Checkout, repositories: string[]): Promise<string[]> {
  return checkout.withSpareIndex(async (options) => {
    const empty = await checkout.git(["hash-object", "-w", "--stdin"]);
    const entered = new Set<string>();
    let names = repositories;
    for (let next = names; next.length > 0; next = names.filter((name) => name.endsWith("/") && !entered.has(name))) {
      for (const folder of next) entered.add(folder);
      const input = listOf(next.map((folder) => `100644 ${empty}\t${folder}${crypto.randomUUID()}`));
      await checkout.git(["update-index", "-z", "--index-info"], { ...options, input });
      names = await checkout.list(UNTRACKED, options);
    }
    return names;
  });
}

/** The files of a nested repository count like any others. Ignored files and those in submodules are not among them. */
export async function changesIn(checkout: Checkout): Promise<Changes> {
  const tracked = await trackedChanges(checkout);
  const untracked = await checkout.list(UNTRACKED);
  const nested = [
    ...untracked.filter((name) => name.endsWith("/")),
    ...tracked.removed.flatMap((name) => (checkout.stat(name)?.isDirectory() ? `${name}/` : [])),
  ];
  return { ...tracked, added: nested.length > 0 ? await untrackedIn(checkout, nested) : untracked };
}

export const allOf = ({ added, modified, removed }: Changes): string[] => [...added, ...modified, ...removed];

export const isSparse = async (checkout: Checkout): Promise<boolean> =>
  (await checkout.git(["config", "--type=bool", "--default=false", "core.sparseCheckout"])) === "true";

export async function clearFlags(checkout: Checkout, names: string[], options?: Partial<ExecOptions>): Promise<void> {
  for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"])
    await checkout.updateIndex([flag], names, options);
}

/** The changed files that git was told to overlook, by assume-unchanged or skip-worktree. */
export async function flaggedChanges(checkout: Checkout): Promise<string[]> {
  const rows = (await checkout.list(["ls-files", "-v", "-z"])).filter((row) => /^[a-zS]/.test(row));
  const sparse = rows.length > 0 && (await isSparse(checkout));
  // In a sparse checkout, git itself takes skip-worktree off a file that is there.
  const flagged = new Set(rows.flatMap((row) => (sparse && /^s/i.test(row) ? [] : row.slice(2))));
  if (flagged.size === 0) return [];
  return checkout.withSpareIndex(async (options) => {
    await clearFlags(checkout, [...flagged], options);
    const { modified, removed } = await trackedChanges(checkout, options);
    return [...modified, ...removed].filter((name) => flagged.has(name));
  });
}
