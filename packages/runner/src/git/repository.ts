import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Environment } from "@openmates/agents/drivers/driver";
import { NO_HOOKS } from "@openmates/agents/sandbox/git";
import { fail } from "@openmates/sdk";
import { Queue } from "@openmates/sdk/queue";
import type { ChangedFile } from "../types.ts";
import { type ExecOptions, type Executed, exec } from "./exec.ts";

const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;
const FETCH_MS = 30_000;
const LFS_PUSH_MS = 30 * 60_000;
const MOST_FILES_LISTED = 1000;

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

export interface Diff {
  files: ChangedFile[];
  text: string;
  complete: boolean;
}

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

  async remote(): Promise<string | null> {
    const remotes = (await this.git(["remote"])).split("\n");
    return remotes.includes("origin") ? "origin" : remotes[0] || null;
  }

  async defaultBranch(remote: string | null): Promise<string> {
    const prefix = `refs/remotes/${remote}/`;
    const head = remote && (await this.ask(["symbolic-ref", "--quiet", `${prefix}HEAD`]));
    if (head) return head.slice(prefix.length);
    for (const usual of ["main", "master"]) if (await this.tipOf(`refs/heads/${usual}`)) return usual;
    const current = await this.ask(["symbolic-ref", "--quiet", "--short", "HEAD"]);
    return (
      current ?? fail("NOT_CONFIGURED", "The base branch is unknown. Set it: openmates runner configure --base BRANCH")
    );
  }

  /** The remote's tip where there is one, so that merging never publishes commits which the user has not pushed. */
  async base(name: string | undefined): Promise<Base> {
    const remote = await this.remote();
    const branch = name ?? (await this.defaultBranch(remote));
    if (remote) {
      const tracking = `refs/remotes/${remote}/${branch}`;
      const args = [
        "fetch",
        "--quiet",
        "--no-tags",
        "--no-auto-gc",
        "--no-write-fetch-head",
        "--",
        remote,
        `+refs/heads/${branch}:${tracking}`,
      ];
      const fetched = await this.attempt(args, { timeoutMs: FETCH_MS });
      const tip = await this.tipOf(tracking);
      if (tip) return { branch, remote, tip, stale: fetched.ok ? undefined : fetched.tail };
    }
    const tip = await this.tipOf(`refs/heads/${branch}`);
    return {
      branch,
      remote: null,
      tip: tip ?? fail("NOT_CONFIGURED", `${this.root} has no commit on a branch "${branch}".`),
    };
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

  /** A commit that holds both, made without any work tree. See git-merge-tree(1). */
  async combine(ours: string, theirs: string, message: string): Promise<{ commit: string } | { conflicts: string[] }> {
    if (await this.contains(ours, theirs)) return { commit: ours };
    if (await this.contains(theirs, ours)) return { commit: theirs };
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
    return merged.ok ? { commit: await this.commit(tree, [ours, theirs], message) } : { conflicts };
  }

  /** Git LFS uploads from a hook, and those are off, so its files are sent first. */
  async push(remote: string, commit: string, branch: string): Promise<void> {
    const ref = `refs/heads/${branch}`;
    if (
      existsSync(join(await this.commonFolder(), "lfs", "objects")) &&
      (await this.ask(["config", "--get-regexp", "^filter\\.lfs\\."]))
    ) {
      const input = `${commit} ${commit} ${ref} ${"0".repeat(commit.length)}\n`;
      await this.git(["lfs", "pre-push", remote], { input, timeoutMs: LFS_PUSH_MS });
    }
    await this.git(["push", "--quiet", "--", remote, `${commit}:${ref}`]);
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
    const paths = async (...args: string[]): Promise<string[]> =>
      (await this.git(args, { cwd })).split("\0").filter(Boolean);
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

  /** With no `to`, against the work tree. */
  async diff(from: string, to?: string): Promise<Diff> {
    const diff = ["diff", "--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--ignore-submodules=dirty"];
    const range = [from, ...(to ? [to] : []), "--"];
    const [counts, { bytes, complete }] = await Promise.all([
      this.git([...diff, "--numstat", "-z", ...range]),
      this.attempt([...diff, ...range]),
    ]);
    const lines = (count: string | undefined): number | null => (count === "-" ? null : Number(count));
    const rows = counts.split("\0").filter(Boolean);
    const files = rows.slice(0, MOST_FILES_LISTED).map((row) => {
      const [added, removed, ...path] = row.split("\t");
      return { path: path.join("\t"), added: lines(added), removed: lines(removed) };
    });
    return { files, text: bytes.toString(), complete: complete && rows.length <= MOST_FILES_LISTED };
  }
}
