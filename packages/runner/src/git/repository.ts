import { existsSync } from "node:fs";
import { join } from "node:path";
import { NO_HOOKS } from "@openmates/agents/sandbox";
import type { Environment } from "@openmates/agents/system";
import type { CommitText } from "@openmates/automation/types";
import { fail, Queue } from "@openmates/sdk";
import { type ExecOptions, type Executed, exec } from "../system/exec.ts";
import { type Diff, diffOf } from "./diff.ts";

const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;
const FETCH_MS = 30_000;
const LFS_PUSH_MS = 30 * 60_000;
/** The user's settings could otherwise send tags and submodules along. */
const PUSH = ["push", "--quiet", "--no-follow-tags", "--recurse-submodules=no"];

/** Git refuses, instead of waiting, when another process holds a lock on the config or a ref. */
const turns = new Map<string, Queue>();

export interface Base {
  branch: string;
  /** Null if no remote has the branch, so that all stays on this computer. */
  remote: string | null;
  tip: string;
  /** Why the remote's tip may be newer than `tip`. */
  stale?: string;
}

export type { Diff };

export interface MergedTree {
  tree: string;
  conflicts: string[];
}

export const messageOf = ({ title, body }: CommitText): string => `${title}\n\n${body}`.trim();

export class Repository {
  readonly root: string;
  readonly env: Environment;
  #common: Promise<string> | undefined;

  constructor(root: string, env: Environment) {
    this.root = root;
    this.env = {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATING.test(name))),
      GIT_TERMINAL_PROMPT: "0",
    };
  }

  attempt(args: string[], options: Partial<ExecOptions> = {}): Promise<Executed> {
    return exec("git", [...NO_HOOKS, ...args], { cwd: this.root, ...options, env: { ...this.env, ...options.env } });
  }

  /** What it prints. Throws git's own words. */
  async git(args: string[], options?: Partial<ExecOptions>): Promise<string> {
    const { ok, missing, bytes, tail } = await this.attempt(args, options);
    if (missing) fail("NOT_CONFIGURED", `git is not installed, or the folder ${options?.cwd ?? this.root} is gone.`);
    return ok ? bytes.toString().trimEnd() : fail("INVALID_STATE", `git ${args[0]} failed: ${tail || bytes}`);
  }

  /** What it prints, or undefined if it fails. */
  async ask(args: string[], options?: Partial<ExecOptions>): Promise<string | undefined> {
    const { ok, bytes } = await this.attempt(args, options);
    return ok ? bytes.toString().trimEnd() : undefined;
  }

  /** For a command that prints paths with `-z`. */
  async paths(args: string[], options?: Partial<ExecOptions>): Promise<string[]> {
    return (await this.git(args, options)).split("\0").filter(Boolean);
  }

  commonFolder(): Promise<string> {
    this.#common ??= this.git(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
    return this.#common;
  }

  inTurn<T>(work: () => Promise<T>): Promise<T> {
    if (!turns.has(this.root)) turns.set(this.root, new Queue());
    return (turns.get(this.root) as Queue).run(work);
  }

  tipOf(ref: string): Promise<string | undefined> {
    return this.ask(["rev-parse", "--verify", "--quiet", `${ref}^{commit}`]);
  }

  async contains(tip: string, commit: string): Promise<boolean> {
    return (await this.attempt(["merge-base", "--is-ancestor", commit, tip])).ok;
  }

  /** The remotes that may have a branch: the one that it tracks, then `origin`. Work goes to no other. */
  async #remotesFor(branch: string): Promise<string[]> {
    const remotes = (await this.git(["remote"])).split("\n");
    const tracked = await this.ask(["config", `branch.${branch}.remote`]);
    return [...new Set([tracked, "origin"])].flatMap((remote) => (remote && remotes.includes(remote) ? remote : []));
  }

  async #defaultBranch(): Promise<string> {
    for (const remote of new Set(["origin", ...(await this.git(["remote"])).split("\n")])) {
      const prefix = `refs/remotes/${remote}/`;
      const head = (await this.ask(["symbolic-ref", "--quiet", `${prefix}HEAD`]))?.slice(prefix.length);
      if (head && (await this.#remotesFor(head)).includes(remote)) return head;
    }
    for (const usual of ["main", "master"]) if (await this.tipOf(`refs/heads/${usual}`)) return usual;
    const current = await this.ask(["symbolic-ref", "--quiet", "--short", "HEAD"]);
    return (
      current ?? fail("NOT_CONFIGURED", "The base branch is unknown. Set it: openmates runner configure --base BRANCH")
    );
  }

  /** The remote's tip where there is one, so that merging never publishes commits which the user has not pushed. */
  async base(name: string | undefined, { fetch = true } = {}): Promise<Base> {
    const branch = name ?? (await this.#defaultBranch());
    for (const remote of await this.#remotesFor(branch)) {
      const tracking = `refs/remotes/${remote}/${branch}`;
      const args = ["fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--", remote];
      const options = { timeoutMs: FETCH_MS, env: { LC_ALL: "C" } };
      const fetched = fetch ? await this.attempt([...args, `+refs/heads/${branch}:${tracking}`], options) : undefined;
      // A tracking ref outlives a branch that was deleted there.
      if (fetched?.tail.includes("couldn't find remote ref")) continue;
      const tip = await this.tipOf(tracking);
      if (tip) return { branch, remote, tip, stale: fetched?.ok === false ? fetched.tail : undefined };
    }
    const tip = await this.tipOf(`refs/heads/${branch}`);
    return {
      branch,
      remote: null,
      tip: tip ?? fail("NOT_CONFIGURED", `${this.root} has no commit on a branch "${branch}".`),
    };
  }

  /** Refuses if the remote cannot say where the branch is now. */
  async freshBase(name: string): Promise<Base> {
    const base = await this.base(name);
    return base.stale === undefined ? base : fail("INVALID_STATE", `${name} could not be fetched: ${base.stale}`);
  }

  /** The variables that stand in for a name and an address where the user has set none. */
  async identity(): Promise<Environment> {
    if (await this.ask(["var", "GIT_COMMITTER_IDENT"])) return {};
    const [name, email] = ["openmates runner", "runner@openmates.invalid"];
    return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  }

  async commit(tree: string, parents: string[], message: string): Promise<string> {
    const args = ["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), tree];
    return this.git(args, { input: `${message.replaceAll("\0", "")}\n`, env: await this.identity() });
  }

  /** A commit that holds both, made without any work tree. */
  async combine(ours: string, theirs: string, message: string): Promise<{ commit: string } | { conflicts: string[] }> {
    if (await this.contains(ours, theirs)) return { commit: ours };
    if (await this.contains(theirs, ours)) return { commit: theirs };
    const { tree, conflicts } = await this.mergeTree(ours, theirs);
    return conflicts.length > 0 ? { conflicts } : { commit: await this.commit(tree, [ours, theirs], message) };
  }

  /** See git-merge-tree(1). Where there are conflicts, the tree has their markers. */
  async mergeTree(ours: string, theirs: string): Promise<MergedTree> {
    const merged = await this.attempt([
      "merge-tree",
      "--write-tree",
      "--name-only",
      "--no-messages",
      "-z",
      ours,
      theirs,
    ]);
    const [tree, ...conflicts] = merged.bytes.toString().split("\0").filter(Boolean);
    if (!tree) fail("INVALID_STATE", `git merge-tree, which needs git 2.38 or later, failed: ${merged.tail}`);
    return { tree, conflicts: merged.ok || conflicts.length > 0 ? conflicts : ["a renamed folder"] };
  }

  /** Applies the change from `start` to `commit` to another commit's files, whatever the history of either. */
  async replay(start: string, commit: string, onto: string): Promise<MergedTree> {
    // Before git 2.40, merge-tree takes no merge base, so both sides are given the same parent.
    const onStart = (side: string): Promise<string> => this.commit(`${side}^{tree}`, [start], "One side of a merge");
    return this.mergeTree(await onStart(commit), await onStart(onto));
  }

  treeOf(commit: string): Promise<string> {
    return this.git(["rev-parse", `${commit}^{tree}`]);
  }

  /**
   * Git LFS uploads from a hook, and those are off, so its files are sent first.
   * @param replacing - The tip that it may overwrite, or nothing for a branch that must be new.
   */
  async push(
    remote: string,
    commit: string,
    branch: string,
    { replacing }: { replacing?: string } = {},
  ): Promise<void> {
    const ref = `refs/heads/${branch}`;
    if (
      existsSync(join(await this.commonFolder(), "lfs", "objects")) &&
      (await this.ask(["config", "--get-regexp", "^filter\\.lfs\\."]))
    ) {
      const input = `${commit} ${commit} ${ref} ${"0".repeat(commit.length)}\n`;
      await this.git(["lfs", "pre-push", remote], { input, timeoutMs: LFS_PUSH_MS });
    }
    const lease = replacing === undefined ? [] : [`--force-with-lease=${ref}:${replacing}`];
    await this.git([...PUSH, ...lease, "--", remote, `${commit}:${ref}`]);
  }

  /** Leaves a branch that is no longer at `tip`. */
  async deleteOn(remote: string, branch: string, tip: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    await this.attempt([...PUSH, `--force-with-lease=${ref}:${tip}`, "--", remote, `:${ref}`]);
  }

  /** Moves a local branch on to `commit`, and its checkout with it. It refuses if any work of the user's is in the way. */
  async fastForward(branch: string, commit: string): Promise<void> {
    const cwd = await this.checkoutOf(branch);
    if (!cwd) {
      // Unlike update-ref, this refuses a branch in the middle of a rebase, whose end would undo the merge.
      await this.git([
        "fetch",
        "--no-tags",
        "--no-auto-gc",
        "--no-write-fetch-head",
        ".",
        `${commit}:refs/heads/${branch}`,
      ]);
      return;
    }
    const paths = (...args: string[]): Promise<string[]> => this.paths(args, { cwd });
    // Git guards every other uncommitted change, but would bring a deleted file back.
    const deleted = new Set(await paths("ls-files", "--deleted", "-z"));
    const written = await paths("diff-tree", "-r", "--name-only", "--diff-filter=d", "-z", "HEAD", commit);
    const revived = written.filter((path) => deleted.has(path));
    if (revived.length > 0)
      fail("INVALID_STATE", `It changes files that you have deleted in ${cwd}: ${revived.join(", ")}.`);
    const careful = ["--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore"];
    await this.git(["merge", "--quiet", ...careful, commit], { cwd });
  }

  /** The work tree that has `branch` checked out, if one has. */
  async checkoutOf(branch: string): Promise<string | undefined> {
    const entries = (await this.git(["worktree", "list", "--porcelain", "-z"]))
      .split("\0\0")
      .map((entry) => entry.split("\0"));
    return entries.find((fields) => fields.includes(`branch refs/heads/${branch}`))?.[0]?.slice("worktree ".length);
  }

  diff(from: string, to: string): Promise<Diff> {
    return diffOf(this, from, to);
  }
}
