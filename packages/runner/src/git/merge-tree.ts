import { fail } from "@openmates/sdk";
import type { Repository } from "./repository.ts";

/** The result of a merge that used no work tree. Where there are conflicts, the tree has their markers. */
export interface MergedTree {
  tree: string;
  conflicts: string[];
}

/** See git-merge-tree(1). */
export async function mergeTree(repository: Repository, ours: string, theirs: string): Promise<MergedTree> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  const { ok, bytes, tail } = await repository.attempt(args);
  const [tree, ...conflicts] = bytes.toString().split("\0").filter(Boolean);
  if (!tree) fail("INVALID_STATE", `git merge-tree, which needs git 2.38 or later, failed: ${tail}`);
  return { tree, conflicts: ok || conflicts.length > 0 ? conflicts : ["a renamed folder"] };
}

/** The conflicts by the names that people know. Git puts a file that is in a folder's way aside, as `NAME~COMMIT`. */
export const conflictNames = ({ conflicts }: MergedTree): string[] => [
  ...new Set(conflicts.map((path) => path.replace(/~[0-9a-f]{40,64}$/, ""))),
];

/** Returns the tree, or throws `PROBLEM in: FILES`. */
export function requireClean(merged: MergedTree, problem: string): string {
  const conflicts = conflictNames(merged);
  return conflicts.length > 0 ? fail("INVALID_STATE", `${problem} in: ${conflicts.join(", ")}.`) : merged.tree;
}

/** Returns a commit that holds both. A conflict is thrown as in `requireClean`. */
export async function combine(
  repository: Repository,
  [ours, theirs]: [string, string],
  message: string,
  problem: string,
): Promise<string> {
  if (await repository.contains(ours, theirs)) return ours;
  if (await repository.contains(theirs, ours)) return theirs;
  return repository.commit(requireClean(await mergeTree(repository, ours, theirs), problem), [ours, theirs], message);
}

/** Applies the change from `start` to `commit` to another commit's files, whatever the history of either. */
export async function replay(repository: Repository, start: string, commit: string, onto: string): Promise<MergedTree> {
  // Before git 2.40, merge-tree takes no merge base, so both sides are given the same parent.
  const onStart = (side: string): Promise<string> => repository.draft(`${side}^{tree}`, [start], "One side of a merge");
  return mergeTree(repository, await onStart(commit), await onStart(onto));
}
