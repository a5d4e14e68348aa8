import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin } from "@openmates/automation/review/left-out";
import { branchOf } from "@openmates/automation/runs/present";
import type { LeftOutFile } from "@openmates/automation/types";
import { fail } from "@openmates/sdk";
import type { ExecOptions } from "../system/exec.ts";
import { findLeftOut, noteSetUp, readable, type Scope } from "./left-out.ts";
import { replay } from "./merge-tree.ts";
import type { Repository } from "./repository.ts";

const FOLDER = ".worktrees";
const MOST_CONFLICTS_KEPT = 100;

export interface Saved {
  commit: string;
  /** The newest commit in it that is not the task's own work. */
  start: string;
  leftOut: LeftOutFile[];
}

const listOf = (paths: string[]): Buffer => Buffer.from(paths.map((path) => `${path}\0`).join(""), "latin1");

/** One task's worktree and branch. An agent can write anything in it, so git must never trust its `.git` file. */
export class Worktree {
  readonly repository: Repository;
  readonly name: string;
  readonly path: string;
  readonly branch: string;

  constructor(repository: Repository, name: string) {
    this.repository = repository;
    this.name = name;
    this.path = join(repository.root, FOLDER, name);
    this.branch = branchOf(name);
  }

  /** `TASK-12`, unless that is another project's task or something of the user's own. */
  static async forTask(repository: Repository, shortId: string, task: string): Promise<Worktree> {
    const plain = new Worktree(repository, shortId);
    const owner = await plain.mark("task");
    const free = !owner && !existsSync(plain.path) && !(await plain.tip());
    const worktree = owner === task || free ? plain : new Worktree(repository, `${shortId}-${task.slice(0, 8)}`);
    if (owner !== task) await worktree.setMark("task", task);
    return worktree;
  }

  get exists(): boolean {
    return existsSync(join(this.path, ".git"));
  }

  tip(): Promise<string | undefined> {
    return this.repository.tipOf(`refs/heads/${this.branch}`);
  }

  async isReady(): Promise<boolean> {
    return this.exists && (await this.mark("ready")) !== "false";
  }

  /** Checks out `commit` with no branch, so that a set-up command meets no code that nobody has reviewed. */
  async add(commit: string): Promise<void> {
    const ignore = join(dirname(this.path), ".gitignore");
    mkdirSync(dirname(ignore), { recursive: true });
    if (!existsSync(ignore)) writeFileSync(ignore, "*\n");
    if (this.exists) return;
    await this.setMark("ready", "false");
    // Forced only so that a worktree whose folder the user deleted can be made again.
    await this.repository.git(["worktree", "add", "--quiet", "--force", "--detach", this.path, commit]);
  }

  /** Moves onto the branch, which begins at `start` unless an earlier run made it. Returns the files that it reset. */
  async enter(start: string): Promise<string[]> {
    const reset = await this.list(["diff", "--name-only", "--no-renames", "--diff-filter=a", "-z", "HEAD"]);
    const target = (await this.tip()) ? [this.branch] : ["--create", this.branch, "--no-track", start];
    await this.git(["switch", "--quiet", "--discard-changes", "--no-guess", ...target]);
    await this.setMark("ready", "true");
    return reset.map(readable);
  }

  /** Learns which files set-up leaves by running it in a scratch worktree, where no agent has been. */
  async learnSetUp(commit: string, setUp: (scratch: Worktree) => Promise<void>): Promise<void> {
    const { repository } = this;
    const scratch = new Worktree(repository, `${this.name}.set-up`);
    const remove = () => repository.inTurn(() => repository.attempt(["worktree", "remove", "--force", scratch.path]));
    await remove();
    await repository.inTurn(() => repository.git(["worktree", "add", "--quiet", "--detach", scratch.path, commit]));
    try {
      await setUp(scratch);
      await noteSetUp(this, scratch);
    } finally {
      await remove();
    }
  }

  /** Moves the work onto `tip` as far as git can. What is left to resolve is in `conflicts()` until a hand-in. */
  async bringIn({ start, commit }: Saved, tip: string): Promise<void> {
    const { tree, conflicts } = await replay(this.repository, start, commit, tip);
    await this.setMark("conflicts", JSON.stringify(conflicts.slice(0, MOST_CONFLICTS_KEPT)));
    await this.git(["read-tree", "--reset", "-u", tree]);
    await this.#moveTo(await this.repository.commit(tree, [tip], "Work in progress"));
  }

  async conflicts(): Promise<string[]> {
    return JSON.parse((await this.mark("conflicts")) ?? "[]");
  }

  /**
   * Commits all that is neither ignored nor left out. `git add` and `git status` would run git inside any repository
   * that the agent nested here, with the filters that its config names.
   */
  async save(scope: Scope, baseTip: string): Promise<Saved> {
    const { repository } = this;
    const merging = await repository.ask(["rev-parse", "--verify", "--quiet", "MERGE_HEAD"], await this.#inside());
    const heads = [await this.git(["rev-parse", "HEAD"]), await this.tip(), merging].flatMap((head) => head ?? []);
    const parents = (await repository.git(["merge-base", "--independent", ...heads])).split("\n");
    const start = await this.#startOf(parents, scope.start, baseTip);
    const leftOut = await findLeftOut(this, { ...scope, start });
    const kept = (await this.#changedPaths()).filter((path) => !leftOut.has(path));
    await this.git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input: listOf(kept) });
    if (leftOut.size > 0)
      await this.git(["update-index", "--force-remove", "-z", "--stdin"], { input: listOf([...leftOut.keys()]) });
    const tree = await this.git(["write-tree"]);
    const [first = ""] = parents;
    const unchanged = parents.length === 1 && (await repository.treeOf(first)) === tree;
    const commit = unchanged ? first : await repository.commit(tree, parents, "Work in progress");
    await this.#moveTo(commit);
    await this.git(["symbolic-ref", "HEAD", `refs/heads/${this.branch}`]);
    await this.git(["merge", "--quit"]);
    return { commit, start, leftOut: [...leftOut.values()] };
  }

  /** Makes the branch one commit, or null if nothing changed. Earlier tries stay only in the branch's reflog. */
  async squash({ commit, start }: Saved, message: string): Promise<string | null> {
    const { repository } = this;
    const tree = await repository.treeOf(commit);
    const single = tree === (await repository.treeOf(start)) ? null : await repository.commit(tree, [start], message);
    await this.#moveTo(single ?? start, commit);
    if ((await this.conflicts()).length > 0) await repository.inTurn(() => this.setMark("conflicts", "[]"));
    return single;
  }

  /** A commit in the place of `handedIn`, with these left-out files as they are now and with no other change. */
  async include(handedIn: string, scope: Scope, paths: string[], message: string): Promise<Omit<Saved, "start">> {
    const [all, wanted] = [await findLeftOut(this, scope), new Set(paths)];
    const chosen = [...all].flatMap(([name, { path }]) => (isWithin(wanted, path) ? name : []));
    const isThere = (one: string): boolean => [...all.values()].some(({ path }) => isWithin(new Set([one]), path));
    if (paths.length === 0 || !paths.every(isThere))
      fail("NOT_FOUND", "The worktree has no such file that was left out.");
    const add = ["update-index", "--add", "--replace", "-z", "--stdin"];
    const env = { GIT_INDEX_FILE: await this.gitFile("openmates-index") };
    await this.git(["read-tree", handedIn], { env });
    await this.git(add, { env, input: listOf(chosen) });
    const commit = await this.repository.commit(await this.git(["write-tree"], { env }), [scope.start], message);
    if ((await this.tip()) === handedIn) {
      await this.git(add, { input: listOf(chosen) });
      await this.#moveTo(commit, handedIn);
    }
    return { commit, leftOut: [...all.values()].filter(({ path }) => !isWithin(wanted, path)) };
  }

  /** Removes it only if it holds nothing but `commit` and what set-up left. Otherwise it says why it stays. */
  async remove(commit: string): Promise<string | undefined> {
    if (!existsSync(this.path)) return undefined;
    try {
      if ((await this.git(["rev-parse", "HEAD"])) !== commit) return "it has commits that were not reviewed";
      const staged = await this.git(["diff-index", "--cached", "--name-only", "HEAD"]);
      const leftOut = await findLeftOut(this, { start: commit, included: [] });
      const changed = await this.#changedPaths();
      if (staged || changed.some((path) => leftOut.get(path)?.reason !== "setup" || leftOut.get(path)?.changed))
        return "it has changes or files that are not committed";
      for (const path of changed) rmSync(join(this.path, readable(path)));
      await this.repository.git(["worktree", "remove", this.path]);
    } catch (error) {
      return (error as Error).message;
    }
  }

  /** Deletes the branch only if it is at `commit`. Otherwise it says why it stays. */
  async deleteBranch(commit: string): Promise<string | undefined> {
    const tip = await this.tip();
    if (tip && tip !== commit) return "it has commits that were not reviewed";
    const deleted = tip && (await this.repository.attempt(["branch", "--delete", "--force", this.branch]));
    return !deleted || deleted.ok ? undefined : deleted.tail;
  }

  /** Where the heads leave the base, unless they are stacked on work that the base does not have. */
  async #startOf(heads: string[], start: string, baseTip: string): Promise<string> {
    const { repository } = this;
    const fork = await repository.ask(["merge-base", baseTip, ...heads]);
    if (!fork || fork === start) return start;
    const holdsStart = (await repository.ask(["merge-base", start, ...heads])) === start;
    return holdsStart && !(await repository.contains(fork, start)) ? start : fork;
  }

  async #moveTo(commit: string, ...from: string[]): Promise<void> {
    const ref = `refs/heads/${this.branch}`;
    await this.repository.git(["update-ref", "--create-reflog", "-m", "openmates run", ref, commit, ...from]);
  }

  #changedPaths(): Promise<string[]> {
    return this.list(["ls-files", "--modified", "--deleted", "--others", "--exclude-standard", "-z"]);
  }

  /** For a command that prints paths with `-z`. They come as Latin-1. */
  async list(args: string[]): Promise<string[]> {
    const { ok, complete, bytes, tail } = await this.repository.attempt(args, await this.#inside());
    return ok && complete
      ? bytes.toString("latin1").split("\0").filter(Boolean)
      : fail("INVALID_STATE", `The changed files cannot be listed. ${tail || "There are too many."}`);
  }

  async git(args: string[], options: Partial<ExecOptions> = {}): Promise<string> {
    const { cwd, env } = await this.#inside();
    return this.repository.git(args, { ...options, cwd, env: { ...options.env, ...env } });
  }

  /** A file in the worktree's own git folder, which no agent can write and which goes when the worktree does. */
  async gitFile(name: string): Promise<string> {
    return join((await this.#inside()).env.GIT_DIR as string, name);
  }

  /** Points git at the worktree by variables, and not by its `.git` file. See gitrepository-layout(5). */
  async #inside(): Promise<Pick<ExecOptions, "cwd" | "env">> {
    const common = await this.repository.commonFolder();
    const all = join(common, "worktrees");
    const own = (existsSync(all) ? readdirSync(all) : [])
      .map((name) => join(all, name))
      .find((folder) => {
        const pointer = join(folder, "gitdir");
        return existsSync(pointer) && resolve(folder, readFileSync(pointer, "utf8").trim()) === join(this.path, ".git");
      });
    if (!own) fail("INVALID_STATE", `${this.path} is not a worktree of this repository. Move it away, then try again.`);
    return { cwd: this.path, env: { GIT_DIR: own, GIT_COMMON_DIR: common, GIT_WORK_TREE: this.path } };
  }

  /** Marks are kept in the branch's section of git's config. */
  mark(name: string): Promise<string | undefined> {
    return this.repository.ask(["config", "--local", `branch.${this.branch}.openmates-${name}`]);
  }

  async setMark(name: string, value: string): Promise<void> {
    await this.repository.git(["config", "--local", `branch.${this.branch}.openmates-${name}`, value]);
  }
}
