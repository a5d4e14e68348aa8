import { NO_HOOKS } from "@openmates/agents/sandbox";
import type { Environment } from "@openmates/agents/system";
import type { CommitText } from "@openmates/automation/types";
import { fail, Queue } from "@openmates/sdk";
import { type ExecOptions, type Executed, exec } from "../system/exec.ts";

const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

/** Git refuses, instead of waiting, when another process holds a lock on the config or a ref. */
const turns = new Map<string, Queue>();

export const messageOf = ({ title, body }: CommitText): string => `${title}\n\n${body}`.trim();

/** A user's git repository. Every call to git goes through here, with hooks and prompts off. */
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

  commonFolder(): Promise<string> {
    this.#common ??= this.git(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
    return this.#common;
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

  async commit(tree: string, parents: string[], message: string): Promise<string> {
    const args = ["commit-tree", ...parents.flatMap((parent) => ["-p", parent]), tree];
    return this.git(args, { input: `${message.replaceAll("\0", "")}\n`, env: await this.#identity() });
  }

  treeOf(commit: string): Promise<string> {
    return this.git(["rev-parse", `${commit}^{tree}`]);
  }
}
