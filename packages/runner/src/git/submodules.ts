// `git submodule` reads `.gitmodules` and each submodule's `.git` from the work tree, where an agent can write them.
// Here addresses come from a commit of the base, and each git folder lies in the worktree's own.

import { existsSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { realPaths } from "@openmates/agents/sandbox";
import { isWithin } from "@openmates/automation/review/left-out";
import { fail } from "@openmates/sdk";
import { allOf, changesIn, GITLINK } from "./changes.ts";
import { Checkout, foldersOf, readable, SLOW } from "./checkout.ts";
import type { Location } from "./filters.ts";
import { isGitFolder } from "./layout.ts";
import type { GitSettings } from "./settings.ts";

const CHECKED_OUT = "refs/openmates/checked-out";
/** As git does for an address from `.gitmodules`, this allows only the protocols that are safe for anyone to name. */
const FROM_GITMODULES = { ...SLOW, env: { GIT_PROTOCOL_FROM_USER: "0" } };

class Submodule extends Checkout {
  readonly #parent: Checkout;
  /** Its path in its parent, as Latin-1. */
  readonly name: string;
  /** The commit that its parent's index names. */
  readonly commit: string;
  readonly gitDir: string;

  constructor(parent: Checkout, name: string, commit: string) {
    super(parent.repository, join(parent.path, readable(name)));
    this.#parent = parent;
    this.name = name;
    this.commit = commit;
    this.gitDir = parent.gitFile(join("modules", readable(name)));
  }

  protected location(): Location {
    return { GIT_DIR: this.gitDir, GIT_COMMON_DIR: this.gitDir, GIT_WORK_TREE: this.path };
  }

  diskSettings(): GitSettings {
    return this.#parent.diskSettings();
  }

  get isCheckedOut(): boolean {
    return existsSync(join(this.gitDir, "index"));
  }

  empty(): void {
    for (const entry of readdirSync(this.path, "latin1")) this.erase(entry);
  }

  /** Makes its `.git` lead to its git folder. Whatever else stood there is set aside, and so shows as a change. */
  repair(): void {
    const file = join(this.path, ".git");
    const stats = this.stat(".git");
    if (stats?.isFile() && this.isCheckedOut) rmSync(file);
    else if (stats) renameSync(file, `${file}-${crypto.randomUUID().slice(0, 8)}`);
    if (this.isCheckedOut) writeFileSync(file, `gitdir: ${this.gitDir}\n`, { flag: "wx" });
  }
}

async function gitlinksOf(parent: Checkout): Promise<Submodule[]> {
  const rows = await parent.list(["ls-files", "--stage", "-z"]);
  return rows
    .filter((row) => row.startsWith(GITLINK) && row.includes(" 0\t"))
    .map((row) => new Submodule(parent, row.slice(row.indexOf("\t") + 1), row.split(" ")[1] as string));
}

/** Whether its folder is there, and is not reached through a link. */
const isThere = (one: Submodule): boolean => !!one.stat("")?.isDirectory() && realPaths([one.path])[0] === one.path;

const submodulesOf = async (parent: Checkout): Promise<Submodule[]> => (await gitlinksOf(parent)).filter(isThere);

/**
 * Keeps anyone's `git status` from running what an agent chose. Each `.git` is put right, and git is told in the index,
 * which no agent can write, not to look inside. A setting would not do, since `.gitmodules` overrides it.
 */
export async function repairSubmodules(parent: Checkout): Promise<void> {
  const all = await gitlinksOf(parent);
  await parent.updateIndex(
    ["--assume-unchanged"],
    all.map(({ name }) => name),
  );
  for (const submodule of all.filter(isThere)) {
    submodule.repair();
    if (submodule.isCheckedOut) await repairSubmodules(submodule);
  }
}

/** Lets git see the submodules that the work has removed. */
export async function showRemovedSubmodules(parent: Checkout): Promise<void> {
  const removed = (await gitlinksOf(parent)).flatMap((one) => (isThere(one) ? [] : one.name));
  await parent.updateIndex(["--no-assume-unchanged"], removed);
}

/** Removes every change in them, at any depth. */
export async function resetSubmodules(parent: Checkout): Promise<void> {
  for (const submodule of await submodulesOf(parent)) {
    if (!submodule.isCheckedOut) submodule.empty();
    else await submodule.resetTo(submodule.commit).then(() => resetSubmodules(submodule));
  }
}

/** The paths in submodules that differ from the commits which `parent` names. */
export async function submoduleChanges(parent: Checkout): Promise<string[]> {
  const names: string[] = [];
  for (const submodule of await submodulesOf(parent)) {
    const inside = submodule.isCheckedOut
      ? [
          ...allOf(await changesIn(submodule)),
          ...(await submodule.list(["diff-index", "--cached", "--name-only", "-z", "HEAD"])),
          ...((await submodule.resolve("HEAD")) === submodule.commit ? [] : [""]),
          ...(await submoduleChanges(submodule)),
        ]
      : [...submodule.filesIn("", (name) => /(^|\/)\.git(-\w{8})?$/.test(name))].map(([name]) => name);
    names.push(...new Set(inside.map((name) => `${submodule.name}/${name.replace(/(?<=^\.git-\w{8}\/).*/s, "")}`)));
  }
  return [...new Set(names)];
}

/** What a submodule is cloned from. */
interface Source {
  /** The address that its parent's relative ones start from. */
  url: string;
  /** The user's own git folder and checkout of it, which may not exist. */
  gitDir: string;
  checkout: string;
}

/** Each `../` drops one part of the parent's address. See gitmodules(5). */
function absoluteUrl(url: string, from: string): string {
  const [, dots, rest] = /^(\.\.?)\/(.*)$/s.exec(url) ?? [];
  if (rest === undefined) return url;
  const base = dots === ".." ? from.replace(/\/?[^/:]+\/*$/, "") : from.replace(/\/+$/, "");
  return /^\.\.?\//.test(rest) ? absoluteUrl(rest, base) : `${base}${base.endsWith(":") ? "" : "/"}${rest}`;
}

/** Undefined for one that the base does not describe, or that the user or the base has turned off. */
async function sourceOf(
  parent: Checkout,
  commit: string,
  from: Source,
  { name }: Submodule,
): Promise<Source | undefined> {
  const rows = await parent.list(["config", "--blob", `${commit}:.gitmodules`, "--list", "-z"]).catch(() => []);
  const section = rows.find((row) => row.endsWith(`.path\n${name}`))?.split(".path\n")[0];
  if (!section || /(^|[./\\])\.\.([/\\]|$)/.test(section)) return undefined;
  const setting = async (key: string): Promise<string | undefined> =>
    (await parent.repository.ask(["config", "--file", join(from.gitDir, "config"), readable(`${section}.${key}`)])) ??
    rows.flatMap((row) => (row.startsWith(`${section}.${key}\n`) ? readable(row.replace(/^.*\n/, "")) : [])).at(-1);
  const url = await setting("url");
  if (!url || (await setting("update")) === "none" || (await setting("active")) === "false") return undefined;
  const checkout = join(from.checkout, readable(name));
  const absorbed = join(from.gitDir, "modules", readable(section.slice("submodule.".length)));
  return {
    url: absoluteUrl(url, from.url),
    checkout,
    gitDir: isGitFolder(absorbed) ? absorbed : join(checkout, ".git"),
  };
}

/** Takes it from the user's own copy where that has the commit, which needs no network. */
async function download(submodule: Submodule, source: Source): Promise<void> {
  const { repository, gitDir, commit, path } = submodule;
  const hasCopy = isGitFolder(source.gitDir);
  if (!isGitFolder(gitDir)) {
    // Cloned beside its place, so that one which is cut short is never taken for whole.
    const draft = `${gitDir}.draft`;
    rmSync(draft, { recursive: true, force: true });
    const clone = ["clone", "--quiet", "--bare", "--", hasCopy ? source.gitDir : source.url, draft];
    await repository.git(clone, hasCopy ? SLOW : FROM_GITMODULES);
    for (const setting of Object.entries({
      "core.bare": "false",
      "core.worktree": path,
      "remote.origin.url": source.url,
    }))
      await repository.git(["config", "--file", join(draft, "config"), ...setting]);
    renameSync(draft, gitDir);
  }
  if (await submodule.resolve(commit)) return;
  const fetch = ["--git-dir", gitDir, "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--"];
  if (hasCopy && (await repository.attempt([...fetch, source.gitDir, commit], SLOW)).ok) return;
  // Not every server gives out a commit by its id.
  if ((await repository.attempt([...fetch, source.url, commit], FROM_GITMODULES)).ok) return;
  const { tail } = await repository.attempt(
    [...fetch, source.url, "+refs/heads/*:refs/remotes/origin/*"],
    FROM_GITMODULES,
  );
  if (!(await submodule.resolve(commit)))
    fail("NOT_FOUND", `Its commit ${commit} could not be fetched. ${tail}`.trim());
}

async function checkOut(submodule: Submodule, source: Source, discards: boolean): Promise<void> {
  const { repository, gitDir, commit, path } = submodule;
  const head = submodule.isCheckedOut ? await submodule.resolve("HEAD") : undefined;
  // One that a person has moved by hand stays, and the review names it.
  if (head && !discards && (head === commit || head !== (await submodule.resolve(CHECKED_OUT)))) return;
  const isEmpty = readdirSync(path).length === 0;
  if (!head && !isEmpty) fail("INVALID_STATE", "Its folder already holds files.");
  await download(submodule, source);
  // An empty folder has no attributes of an agent's, so filters may fetch there as in any checkout of the user's.
  const location = { cwd: path, env: { GIT_DIR: gitDir, GIT_WORK_TREE: path } };
  if (isEmpty) await repository.git(["read-tree", "--reset", "-u", commit], { ...SLOW, ...location });
  else if (discards) await submodule.resetTo(commit);
  else await submodule.git(["read-tree", "-m", "-u", "HEAD", commit], SLOW);
  for (const ref of ["HEAD", CHECKED_OUT]) await submodule.git(["update-ref", "--no-deref", ref, commit]);
}

async function update(parent: Checkout, commit: string, from: Source, discards: boolean): Promise<string[]> {
  const problems: string[] = [];
  for (const submodule of await submodulesOf(parent)) {
    try {
      submodule.repair();
      if (discards && !submodule.isCheckedOut) submodule.empty();
      const source = await sourceOf(parent, commit, from, submodule);
      if (source) await checkOut(submodule, source, discards);
      submodule.repair();
      if (source) problems.push(...(await update(submodule, submodule.commit, source, discards)));
    } catch (error) {
      problems.push(`The submodule ${readable(submodule.name)} could not be checked out.\n${(error as Error).message}`);
    }
  }
  return problems;
}

/**
 * Checks out the commits that the index names, at any depth. Returns a sentence on each submodule that failed.
 * @param base - A commit that no unreviewed work is in. Only its `.gitmodules` says where to fetch from.
 * @param options.discards - Also removes every change in them.
 * @param options.approved - An approved commit on top of the base, whose `.gitmodules` counts in the place of the base's.
 */
export async function updateSubmodules(
  worktree: Checkout,
  base: string,
  { discards = false, approved = base } = {},
): Promise<string[]> {
  const { repository } = worktree;
  if ((await submodulesOf(worktree)).length === 0) return [];
  const remote = (await repository.remoteWith(base)) ?? "origin";
  const url = (await repository.ask(["config", `remote.${remote}.url`])) ?? repository.root;
  return update(
    worktree,
    approved,
    { url, gitDir: await repository.commonFolder(), checkout: repository.root },
    discards,
  );
}

/**
 * The new files that lie in a repository which the work's `.gitmodules` names. No run can add or move a submodule, and
 * to commit its files as plain ones would copy in what was meant to be linked.
 */
export async function inNewSubmodules(parent: Checkout, names: string[]): Promise<Set<string>> {
  const nested = [...new Set(names.flatMap(foldersOf))].filter((folder) => parent.stat(`${folder}.git`));
  if (nested.length === 0 || !parent.stat(".gitmodules")?.isFile()) return new Set();
  const rows = await parent.list(["config", "--file", ".gitmodules", "--no-includes", "--list", "-z"]).catch(() => []);
  const declared = new Set(nested.filter((folder) => rows.some((row) => `${row}/`.endsWith(`.path\n${folder}`))));
  return new Set(names.filter((name) => isWithin(declared, name)));
}

export const submodulePaths = async (parent: Checkout): Promise<string[]> =>
  (await submodulesOf(parent)).map(({ name }) => readable(name));
