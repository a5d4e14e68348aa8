import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { fail } from "@openmates/sdk";
import { NO_HOOKS } from "../../sandbox/git.ts";
import type { Environment } from "../../system/environment.ts";

const GIT_MS = 300_000;
const MERGE = ["merge", "--ff", "--no-edit", "--no-gpg-sign"];
/** For merge commits, which never leave this computer. */
const IDENTITY = ["-c", "user.name=openmates runner", "-c", "user.email=runner@openmates.invalid"];

/** The web address of a remote, without any login that its URL holds. */
export function repositoryUrl(remote: string): string | undefined {
  const asUrl = remote.includes("://") ? remote : remote.replace(/^([^/:]+):\/?/, "ssh://$1/");
  const url = URL.canParse(asUrl) ? new URL(asUrl) : undefined;
  if (!url?.hostname) return undefined;
  return `https://${url.protocol === "https:" ? url.host : url.hostname}${url.pathname.replace(/(\.git)?\/*$/, "")}`;
}

/**
 * The run's branch on the base's remote, which is all that the folder and the cloud have in common. Commits only come
 * down: nothing that was made on this computer goes up, since nobody has reviewed it.
 */
export class SharedBranch {
  name = "";
  url = "";
  #remote = "";
  readonly #folder: string;
  readonly #env: Environment;

  private constructor(folder: string, env: Environment) {
    this.#folder = folder;
    this.#env = { ...env, GIT_TERMINAL_PROMPT: "0" };
  }

  static async of(folder: string, env: Environment): Promise<SharedBranch> {
    const branch = new SharedBranch(folder, env);
    branch.name = await branch.#git("symbolic-ref", "--short", "HEAD");
    // The runner leaves this empty for a base that no remote has.
    branch.#remote = await branch.#git("config", "--default=origin", branch.#mark("remote"));
    const address = branch.#remote && (await branch.#git("config", "--default=", `remote.${branch.#remote}.url`));
    branch.url =
      repositoryUrl(address) ??
      fail("NOT_CONFIGURED", "Cursor Cloud works on a hosted repository, and no such remote has the base branch.");
    return branch;
  }

  /** Makes the branch there if it is missing, at a commit that the remote already has. */
  async create(): Promise<void> {
    const ref = `refs/heads/${this.name}`;
    if (await this.#git("ls-remote", "--", this.#remote, ref)) return;
    if (await this.#git("rev-list", "-1", "HEAD", "--not", `--remotes=${this.#remote}`)) {
      fail(
        "AGENT_FAILED",
        "Cursor Cloud cannot go on from work that is only on this computer, since it would be pushed before review. Use another agent.",
      );
    }
    await this.#git("push", "--no-follow-tags", "--recurse-submodules=no", "--", this.#remote, `HEAD:${ref}`);
  }

  async pull(): Promise<void> {
    await this.#git("fetch", "--no-tags", "--", this.#remote, `refs/heads/${this.name}`);
    const tip = await this.#git("rev-parse", "FETCH_HEAD");
    const pulled = await this.#git("config", "--default=", this.#mark("pulled"));
    // A hand-in makes the branch one commit, after which git no longer knows that it holds what was pulled before.
    if (pulled) await this.#git(...MERGE, "--strategy=ours", pulled);
    await this.#git(...MERGE, tip);
    await this.#git("config", this.#mark("pulled"), tip);
  }

  #mark(name: string): string {
    return `branch.${this.name}.openmates-${name}`;
  }

  async #git(...args: string[]): Promise<string> {
    const options = { cwd: this.#folder, env: this.#env, timeout: GIT_MS };
    const { stdout } = await promisify(execFile)("git", [...NO_HOOKS, ...IDENTITY, ...args], options).catch(
      ({ stderr, message }) =>
        fail("AGENT_FAILED", `git ${args[0]} failed for Cursor Cloud: ${String(stderr || message).trim()}`),
    );
    return stdout.trim();
  }
}
