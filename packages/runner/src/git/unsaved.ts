// The changes that git itself passes over. They are in no commit, so the review must name them.

import { join } from "node:path";
import { isWithin } from "@openmates/automation/review/left-out";
import type { LeftOutFile } from "@openmates/automation/types";
import { isLaidSkill, SKILL_FOLDERS } from "../files/skill-folders.ts";
import { flaggedChanges } from "./changes.ts";
import { type Checkout, foldersOf, readable } from "./checkout.ts";
import { readSetUp } from "./left-out.ts";
import { submoduleChanges } from "./submodules.ts";

const OTHERS = ["ls-files", "--others", "--exclude-standard", "--directory", "-z"];
/** What merely running a tool writes. */
const CACHE = /(^|\/)(\.cache|\.vite(st|-temp)?|\.tmp|__pycache__)\/?$/;
/** The agents' sandboxes and the skills leave these behind empty. */
const AGENTS_FOLDER = /^\.(agents|claude|codex)\//;

/** Whether a file was written or removed after set-up. One that is moved or unpacked keeps its old mtime. */
const isNewer = (worktree: Checkout, name: string, time: number): boolean =>
  (worktree.stat(name)?.ctimeMs ?? Number.POSITIVE_INFINITY) > time;

/** Ignored files that are new, and set-up's ignored ones that have changed. A whole folder is named once. */
export async function ignoredChanges(worktree: Checkout): Promise<LeftOutFile[]> {
  const { files, endedAt } = readSetUp(worktree);
  const [fromSetUp, aboveSetUp] = [new Set(files.keys()), new Set([...files.keys()].flatMap(foldersOf))];
  const isSkill = (name: string): boolean => {
    const folder = /^[^/]+\/[^/]+\/[^/]+/.exec(name)?.[0] ?? "";
    return SKILL_FOLDERS.some((parent) => folder.startsWith(`${parent}/`)) && isLaidSkill(join(worktree.path, folder));
  };
  const names = await worktree.list([...OTHERS, "--ignored"]);
  const listed = new Set(names);
  const outermost = names.filter((name) => !foldersOf(name).some((folder) => folder !== name && listed.has(folder)));
  return outermost.flatMap((name): LeftOutFile[] => {
    const path = readable(name);
    const isSetUps = isWithin(fromSetUp, name);
    const isOld = isSetUps || aboveSetUp.has(name);
    // A package store changes the ctime of a hard link whenever it makes another.
    for (const [, { mtimeMs, ctimeMs, nlink }] of worktree.filesIn(
      name,
      (one) => isSkill(one) || (isOld && CACHE.test(one)),
    ))
      if (!isOld || (nlink > 1 ? mtimeMs : ctimeMs) > endedAt)
        return [isSetUps ? { path, reason: "setup", changed: true } : { path, reason: "ignored" }];
    return [];
  });
}

/** What git has no way to store: empty folders, and the history of a nested repository. */
export async function unstorable(worktree: Checkout, start: string): Promise<LeftOutFile[]> {
  const { endedAt } = readSetUp(worktree);
  const touched = await worktree.list(["diff-index", "--cached", "--name-only", "--no-renames", "-z", start]);
  const around = new Set(touched.flatMap(foldersOf));
  const untracked = (await worktree.list(OTHERS)).filter((name) => name.endsWith("/"));
  const fresh = untracked.filter((name) => !AGENTS_FOLDER.test(name) && isNewer(worktree, name, endedAt));
  // A folder whose files the work deletes goes with them.
  const empty = fresh.filter((name) => !around.has(name) && worktree.filesIn(name).next().done);
  const histories = [...new Set([...around, ...fresh])].flatMap((name) =>
    worktree.stat(`${name}.git`) ? `${name}.git` : [],
  );
  return [...empty, ...histories].map((name) => ({ path: readable(name), reason: "unstorable" }));
}

/** Changes to files that git tracks, but not as part of this commit. Set-up's own are not the run's work. */
export async function overlookedChanges(worktree: Checkout): Promise<LeftOutFile[]> {
  const { endedAt } = readSetUp(worktree);
  const named = (reason: LeftOutFile["reason"], names: string[]): LeftOutFile[] =>
    names.flatMap((name) =>
      name.endsWith("/") || isNewer(worktree, name, endedAt) ? { path: readable(name), reason } : [],
    );
  return [...named("flagged", await flaggedChanges(worktree)), ...named("submodule", await submoduleChanges(worktree))];
}
