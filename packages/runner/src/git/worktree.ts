import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { branchOf } from "@openmates/automation/runs/present";
import type { LeftOutFile } from "@openmates/automation/types";
import { fail, suggest } from "@openmates/sdk";
import { isSparse } from "./changes.ts";
import { Checkout, listOf, readable, SLOW } from "./checkout.ts";
import { fetchLfsFiles, type Location } from "./filters.ts";
import {
  defaultWorktrees,
  type LinkedWorktree,
  liesInGitFolder,
  linkedWorktrees,
  textOf,
  WORKTREES,
} from "./layout.ts";
import { noteSetUp, type Scope } from "./left-out.ts";
import { replay } from "./merge-tree.ts";
import type { Repository } from "./repository.ts";
import { diskSettings, type GitSettings } from "./settings.ts";
import { holdsUnsavedWork, includable, leftOutOf, stage, stageChosen } from "./staging.ts";
import { repairSubmodules, showRemovedSubmodules, updateSubmodules } from "./submodules.ts";
import { trash } from "./trash.ts";

const MOST_CONFLICTS_KEPT = 100;
/** In a worktree's git folder, the name by which it is found again wherever it lies. */
const NAME_FILE = "openmates-name";

export interface Saved {
  commit: string;
  /** The newest commit in it that is not the task's own work. */
  start: string;
  leftOut: LeftOutFile[];
}

export const isRunnersOwn = ({ gitDir }: LinkedWorktree): boolean => existsSync(join(gitDir, NAME_FILE));

const recordsOf = ({ common }: Repository, name: string): LinkedWorktree[] =>
  linkedWorktrees(common).filter(({ gitDir }) => textOf(join(gitDir, NAME_FILE)) === name);

/** One that exists stays where it is when the setting changes. Release 0.1.0 named none, and used the default folder. */
function placeOf(repository: Repository, name: string): string {
  const earlier = [
    ...recordsOf(repository, name).map(({ path }) => path),
    join(defaultWorktrees(repository.root), name),
  ];
  return earlier.find((path) => existsSync(path)) ?? join(repository.worktrees, name);
}

/** One task's worktree and branch. */
export class Worktree extends Checkout {
  readonly name: string;
  readonly branch: string;
  #gitDir: string | undefined;

  constructor(repository: Repository, name: string) {
    super(repository, placeOf(repository, name));
    this.name = name;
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
    this.makeFolder();
    if (this.exists) return;
    await this.setMark("ready", "false");
    await this.#create(commit);
  }

  /** Makes the folder that it lies in. */
  protected makeFolder(): void {
    const { path } = this;
    const folder = dirname(path);
    if (liesInGitFolder(folder)) {
      const cause = `The worktree would lie in a git folder, which no run may write: ${path}`;
      fail("NOT_CONFIGURED", cause, suggest("Choose another folder for worktrees", "runner.configure"));
    }
    mkdirSync(folder, { recursive: true });
    // In a folder that holds the user's own files, this would hide them from git.
    if (!existsSync(join(folder, ".gitignore")) && (basename(folder) === WORKTREES || readdirSync(folder).length === 0))
      writeFileSync(join(folder, ".gitignore"), "*\n");
  }

  async #create(commit: string): Promise<void> {
    const { repository, name, path } = this;
    // Git still lists a worktree whose folder the user deleted, and holds its branch for it.
    for (const gone of recordsOf(repository, name))
      if (!existsSync(gone.path)) await repository.attempt(["worktree", "remove", "--force", gone.path]);
    await repository.git(["worktree", "add", "--quiet", "--force", "--detach", path, commit], SLOW);
    this.#gitDir = undefined;
    writeFileSync(this.gitFile(NAME_FILE), name);
  }

  /** Removes it with all that it holds, unless the user has locked it. */
  async discard({ evenLocked = false } = {}): Promise<void> {
    const { repository, path } = this;
    if (!existsSync(path)) return;
    const gitDir = this.location().GIT_DIR;
    this.#gitDir = undefined;
    const isFree = evenLocked || !existsSync(join(gitDir, "locked"));
    if (isFree && this.exists && (await trash(repository, [path, gitDir]))) return;
    // Unforced, git would run `git status` in it, and refuse any submodule.
    await repository.git(["worktree", "remove", "--force", ...(evenLocked ? ["--force"] : []), path], SLOW);
  }

  /** Moves onto the branch, which begins at `start` unless an earlier run made it. Returns the files that it reset. */
  async enter(start: string): Promise<string[]> {
    const changed = ["diff", "--name-only", "--no-renames", "--ignore-submodules=all", "--diff-filter=a", "-z", "HEAD"];
    const reset = await this.list(changed);
    const target = (await this.tip()) ? [this.branch] : ["--create", this.branch, "--no-track", start];
    await this.git(["switch", "--quiet", "--discard-changes", "--no-guess", ...target], SLOW);
    await this.setMark("ready", "true");
    return reset.map(readable);
  }

  /** Learns which files set-up leaves by running it in a scratch worktree, where no agent has been. */
  async learnSetUp(commit: string, setUp: (scratch: Worktree) => Promise<void>): Promise<void> {
    const { repository } = this;
    const scratch = new Worktree(repository, `${this.name}.set-up`);
    const remove = () => repository.inTurn(() => scratch.discard()).catch(() => {});
    await remove();
    await repository.inTurn(() => scratch.#create(commit));
    try {
      await updateSubmodules(scratch, commit);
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
    await fetchLfsFiles(this.repository, tip);
    await this.git(["read-tree", "--reset", "-u", tree], SLOW);
    await this.#moveTo(await this.repository.draft(tree, [tip], "Work in progress"));
    if (await isSparse(this)) {
      // Git has just put away the work's files that lie outside the sparse checkout, conflicts and all.
      const own = await this.list(["diff-tree", "-r", "--name-only", "--diff-filter=d", "-z", tip, tree]);
      const input = listOf(own.filter((name) => !this.stat(name)));
      await this.git(["checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin"], { input });
    }
    await updateSubmodules(this, tip);
  }

  async conflicts(): Promise<string[]> {
    return JSON.parse((await this.mark("conflicts")) ?? "[]");
  }

  /** Commits all that is neither ignored nor left out. Every other change is among the files that it returns. */
  async save(scope: Scope, baseTip: string): Promise<Saved> {
    const { repository } = this;
    const merging = await this.resolve("MERGE_HEAD");
    const heads = [await this.git(["rev-parse", "HEAD"]), await this.tip(), merging].flatMap((head) => head ?? []);
    const parents = (await repository.git(["merge-base", "--independent", ...heads])).split("\n");
    const start = await this.startOf(parents, scope.start, baseTip);
    await repairSubmodules(this);
    await showRemovedSubmodules(this);
    const leftOut = await stage(this, { ...scope, start });
    const tree = await this.git(["write-tree"]);
    const [first = ""] = parents;
    const unchanged = parents.length === 1 && (await repository.treeOf(first)) === tree;
    const commit = unchanged ? first : await repository.draft(tree, parents, "Work in progress");
    await this.#moveTo(commit);
    await this.git(["symbolic-ref", "HEAD", `refs/heads/${this.branch}`]);
    await this.git(["merge", "--quit"]);
    return { commit, start, leftOut };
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
    const chosen = await includable(this, scope, paths);
    const tree = await this.withSpareIndex(async (options) => {
      await this.git(["read-tree", handedIn], options);
      await stageChosen(this, chosen, options);
      return this.git(["write-tree"], options);
    });
    const commit = await this.repository.commit(tree, [scope.start], message);
    if ((await this.tip()) === handedIn) {
      await stageChosen(this, chosen);
      await this.#moveTo(commit, handedIn);
    }
    const taken = new Set(chosen.map(readable));
    const rest = await leftOutOf(this, { ...scope, included: [...scope.included, ...paths] });
    return { commit, leftOut: rest.filter(({ path }) => !taken.has(path)) };
  }

  /** Removes it only if it holds nothing but `commit` and what set-up left. Otherwise it says why it stays. */
  async remove(commit: string): Promise<string | undefined> {
    if (!existsSync(this.path)) return undefined;
    try {
      if ((await this.git(["rev-parse", "HEAD"])) !== commit) return "it has commits that were not reviewed";
      if (await holdsUnsavedWork(this, commit)) return "it has changes or files that are not committed";
      await this.discard();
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
  async startOf(heads: string[], start: string, baseTip: string): Promise<string> {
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

  protected location(): Location {
    const { common } = this.repository;
    this.#gitDir ??= linkedWorktrees(common).find(({ path }) => path === this.path)?.gitDir;
    if (!this.#gitDir) {
      const advice = "If the repository was moved, run `git worktree repair` on it. Otherwise move it away.";
      fail("INVALID_STATE", `${this.path} is not a worktree of this repository. ${advice} Then try again.`);
    }
    return { GIT_DIR: this.#gitDir, GIT_COMMON_DIR: common, GIT_WORK_TREE: this.path };
  }

  diskSettings(): GitSettings {
    return diskSettings(dirname(this.path));
  }

  /** Marks are kept in the branch's section of git's config. */
  mark(name: string): Promise<string | undefined> {
    return this.repository.ask(["config", "--local", `branch.${this.branch}.openmates-${name}`]);
  }

  async setMark(name: string, value: string): Promise<void> {
    await this.repository.git(["config", "--local", `branch.${this.branch}.openmates-${name}`, value]);
  }
}
