import { NO_HOOKS, type SandboxNeeds } from "@openmates/agents/sandbox";
import type { Environment } from "@openmates/agents/system";
import type { CommitText } from "@openmates/automation/types";
import { fail, Queue } from "@openmates/sdk";
import { type ExecOptions, type Executed, exec } from "../system/exec.ts";
import { checkoutAt, defaultWorktrees, isGitFolder, ownGitFolder, revParse } from "./layout.ts";
import { asArguments, NEUTRAL } from "./settings.ts";

const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;
const ALWAYS = [...NO_HOOKS, ...asArguments(NEUTRAL)];

/** Git refuses, instead of waiting, when another process holds a lock on the config or a ref. */
const turns = new Map<string, Queue>();

export const messageOf = ({ title, body }: CommitText): string => `${title}\n\n${body}`.trim();

type ReadingRules = Pick<SandboxNeeds, "deniedPaths" | "readablePaths">;

export interface RepositoryOptions {
  /** Where new worktrees are made. */
  worktrees?: string;
  /** What the computer's owner keeps from a sandbox and opens to it. Git's filters run in one. */
  readingRules?(): Promise<ReadingRules>;
}

/** A user's git repository. Every call to git goes through here, with hooks and prompts off. */
export class Repository {
  /** The user's checkout, or the git folder of a repository that has none. */
  readonly root: string;
  readonly env: Environment;
  readonly worktrees: string;
  readonly readingRules: () => Promise<ReadingRules>;
  /** With `safe.bareRepository`, git uses a bare repository only if it is named. */
  readonly #named: Environment;
  #common: string | undefined;

  constructor(folder: string, env: Environment, options: RepositoryOptions = {}) {
    this.env = {
      ...Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATING.test(name))),
      GIT_TERMINAL_PROMPT: "0",
    };
    this.root = checkoutAt(folder, this.env);
    this.#named = isGitFolder(this.root) ? { GIT_DIR: this.root } : {};
    this.worktrees = options.worktrees ?? defaultWorktrees(this.root);
    this.readingRules = options.readingRules ?? (async () => ({}));
  }

  attempt(args: string[], options: Partial<ExecOptions> = {}): Promise<Executed> {
    const env = { ...this.env, ...(options.cwd ? {} : this.#named), ...options.env };
    return exec("git", [...ALWAYS, ...args], { cwd: this.root, ...options, env });
  }

  /** Returns what git prints, or throws its error message. */
  async git(args: string[], options?: Partial<ExecOptions>): Promise<string> {
    const { ok, missing, bytes, tail } = await this.attempt(args, options);
    if (missing) fail("NOT_CONFIGURED", `git is not installed, or the folder ${options?.cwd ?? this.root} is gone.`);
    return ok ? bytes.toString().trimEnd() : fail("INVALID_STATE", `git ${args[0]} failed: ${tail || bytes}`);
  }

  /** Returns what git prints, or undefined if it fails. */
  async ask(args: string[], options?: Partial<ExecOptions>): Promise<string | undefined> {
    const { ok, bytes } = await this.attempt(args, options);
    return ok ? bytes.toString().trimEnd() : undefined;
  }

  /** For a command that prints paths with `-z`. */
  async paths(args: string[], options?: Partial<ExecOptions>): Promise<string[]> {
    return (await this.git(args, options)).split("\0").filter(Boolean);
  }

  /** The git folder that all work trees share. Empty if there is no repository. */
  get common(): string {
    this.#common ||=
      ownGitFolder(this.root) ?? revParse("--git-common-dir", this.root, { ...this.env, ...this.#named });
    return this.#common;
  }

  async commonFolder(): Promise<string> {
    // Asked again only for git's own words on what is wrong.
    return this.common || this.git(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
  }

  /** A remote that is known to have `commit`. */
  async remoteWith(commit: string): Promise<string | undefined> {
    const refs = ["for-each-ref", "--format=%(refname:lstrip=2)", `--points-at=${commit}`, "refs/remotes"];
    const remotes = (await this.git(refs)).split("\n").flatMap((ref) => ref.split("/")[0] || []);
    return remotes.includes("origin") ? "origin" : remotes[0];
  }

  /** Runs work that takes git's locks, one piece at a time. */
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

  /** The variables that stand in for a name and an address where the user has set none. */
  async #identity(): Promise<Environment> {
    if (await this.ask(["var", "GIT_COMMITTER_IDENT"])) return {};
    const [name, email] = ["openmates runner", "runner@openmates.invalid"];
    return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  }

  async #commitTree(tree: string, parents: string[], message: string, signing: string): Promise<string> {
    const args = ["commit-tree", signing, ...parents.flatMap((parent) => ["-p", parent]), tree];
    return this.git(args, { input: `${message.replaceAll("\0", "")}\n`, env: await this.#identity() });
  }

  /** Makes a commit that others may get. It is signed if `commit.gpgsign` is set, which git's plumbing ignores. */
  async commit(tree: string, parents: string[], message: string): Promise<string> {
    if ((await this.git(["config", "--type=bool", "--default=false", "commit.gpgsign"])) !== "true")
      return this.draft(tree, parents, message);
    return this.#commitTree(tree, parents, message, "--gpg-sign").catch((error: Error) =>
      fail("INVALID_STATE", `The commit could not be signed, as commit.gpgsign asks. ${error.message}`),
    );
  }

  /** Makes a commit that stays on this computer. It is never signed, since a key may ask for a touch each time. */
  draft(tree: string, parents: string[], message: string): Promise<string> {
    return this.#commitTree(tree, parents, message, "--no-gpg-sign");
  }

  treeOf(commit: string): Promise<string> {
    return this.git(["rev-parse", `${commit}^{tree}`]);
  }
}
