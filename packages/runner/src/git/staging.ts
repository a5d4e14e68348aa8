// Sorts every change in a worktree into those that are committed and those that the review names.

import { isWithin } from "@openmates/automation/review/left-out";
import type { LeftOutFile } from "@openmates/automation/types";
import { fail } from "@openmates/sdk";
import type { ExecOptions } from "../system/exec.ts";
import { allOf, changesIn, clearFlags, flaggedChanges } from "./changes.ts";
import { type Checkout, readable } from "./checkout.ts";
import { looksLikeCredential } from "./file-kinds.ts";
import { findLeftOut, readSetUp, type Scope } from "./left-out.ts";
import { inNewSubmodules } from "./submodules.ts";
import { ignoredChanges, overlookedChanges, unstorable } from "./unsaved.ts";

const ADD = ["--add", "--remove", "--replace"];

/** The changes that are not in the index: those that are kept out of it, and the rest. */
async function unstaged(worktree: Checkout, scope: Scope) {
  const changes = await changesIn(worktree);
  const leftOut = await findLeftOut(worktree, scope, changes.added);
  for (const name of await inNewSubmodules(worktree, changes.added))
    leftOut.set(name, { path: readable(name), reason: "submodule" });
  return { changes, leftOut, rest: allOf(changes).filter((name) => !leftOut.has(name)) };
}

const passedOver = async (worktree: Checkout, start: string): Promise<LeftOutFile[]> => [
  ...(await overlookedChanges(worktree)),
  ...(await ignoredChanges(worktree)),
  ...(await unstorable(worktree, start)),
];

const named = (reason: LeftOutFile["reason"], names: string[]): LeftOutFile[] =>
  names.map((name) => ({ path: readable(name), reason }));

/** Puts the work in the index, and returns every change that is not in it. */
export async function stage(worktree: Checkout, scope: Scope): Promise<LeftOutFile[]> {
  const { changes, leftOut } = await unstaged(worktree, scope);
  const kept = [...changes.modified, ...changes.added].filter((name) => !leftOut.has(name));
  await worktree.updateIndex(["--force-remove"], [...changes.removed, ...leftOut.keys()]);
  await worktree.updateIndex(
    ADD,
    kept.filter((name) => !name.endsWith("/")),
  );
  // Git skips a name such as `.GIT/config` and still succeeds.
  const indexed = new Set(await worktree.list(["ls-files", "-z"]));
  const refused = kept.filter((name) => !indexed.has(name) && worktree.stat(name));
  return [...leftOut.values(), ...named("unstorable", refused), ...(await passedOver(worktree, scope.start))];
}

/** What has changed since the work was staged, as a check that formats code does. `known` is already named. */
export async function lateChanges(worktree: Checkout, scope: Scope, known: LeftOutFile[]): Promise<LeftOutFile[]> {
  const { leftOut, rest } = await unstaged(worktree, scope);
  const paths = new Set(known.map(({ path }) => path));
  return [...leftOut.values(), ...named("late", rest)].filter(({ path }) => !paths.has(path));
}

/** Every change that is not in the index, which stays as it is. */
export async function leftOutOf(worktree: Checkout, scope: Scope): Promise<LeftOutFile[]> {
  const known = await passedOver(worktree, scope.start);
  return [...(await lateChanges(worktree, scope, known)), ...known];
}

/** The names of the left-out files at or below `paths`. An ignored folder brings no credential or file of set-up's along. */
export async function includable(worktree: Checkout, scope: Scope, paths: string[]): Promise<string[]> {
  const wanted = new Set(paths);
  const { leftOut, rest } = await unstaged(worktree, scope);
  const literal = paths.map((path) => `:(literal)${path}`);
  const ignored = await worktree.list([
    "ls-files",
    "--others",
    "--ignored",
    "--exclude-standard",
    "-z",
    "--",
    ...literal,
  ]);
  const guarded = await findLeftOut(worktree, scope, ignored);
  const fromSetUp = new Set([...readSetUp(worktree).files.keys()].map(readable));
  const ofSetUp = new Set(paths.filter((path) => isWithin(fromSetUp, path)));
  const safe = ignored.filter((name) => {
    const path = readable(name);
    if (!guarded.has(name) || wanted.has(path)) return true;
    return isWithin(ofSetUp, path) && !looksLikeCredential(worktree.path, path);
  });
  const storable = [...leftOut].flatMap(([name, { reason }]) => (reason === "submodule" ? [] : name));
  const all = [...storable, ...rest, ...safe, ...(await flaggedChanges(worktree))];
  const chosen = all.filter((name) => !name.endsWith("/") && isWithin(wanted, readable(name)));
  const isThere = (path: string): boolean => chosen.some((name) => isWithin(new Set([path]), readable(name)));
  return paths.length > 0 && paths.every(isThere)
    ? chosen
    : fail("NOT_FOUND", "The worktree has no such file that was left out and that a commit can hold.");
}

export async function stageChosen(worktree: Checkout, names: string[], options?: Partial<ExecOptions>): Promise<void> {
  const indexed = new Set(await worktree.list(["ls-files", "-z"], options));
  await clearFlags(
    worktree,
    names.filter((name) => indexed.has(name)),
    options,
  );
  await worktree.updateIndex(ADD, names, options);
}

/** Whether it holds more than `commit`, ignored files, and what set-up left unchanged. */
export async function holdsUnsavedWork(worktree: Checkout, commit: string): Promise<boolean> {
  if (await worktree.git(["diff-index", "--cached", "--name-only", commit])) return true;
  const { leftOut, rest } = await unstaged(worktree, { start: commit, included: [] });
  if (rest.length > 0 || [...leftOut.values()].some(({ reason, changed }) => reason !== "setup" || changed))
    return true;
  return (await overlookedChanges(worktree)).length > 0;
}
