import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { fail } from "@openmates/sdk";
import { NO_HOOKS } from "../../sandbox/git.ts";
import type { Environment } from "../driver.ts";

const GIT_MS = 300_000;

/** The web address of a remote, without any login that its URL holds. */
export function repositoryUrl(remote: string): string | undefined {
  const asUrl = remote.includes("://") ? remote : remote.replace(/^([^/:]+):\/?/, "ssh://$1/");
  const url = URL.canParse(asUrl) ? new URL(asUrl) : undefined;
  if (!url?.hostname) return undefined;
  return `https://${url.protocol === "https:" ? url.host : url.hostname}${url.pathname.replace(/(\.git)?\/*$/, "")}`;
}

/** The run's branch on `origin`, which is all that the folder and the cloud have in common. */
export class SharedBranch {
  name = "";
  url = "";
  readonly #folder: string;
  readonly #env: Environment;

  private constructor(folder: string, env: Environment) {
    this.#folder = folder;
    this.#env = { ...env, GIT_TERMINAL_PROMPT: "0" };
  }

  static async of(folder: string, env: Environment): Promise<SharedBranch> {
    const branch = new SharedBranch(folder, env);
    branch.url =
      repositoryUrl(await branch.#git("config", "--default=", "remote.origin.url")) ??
      fail("NOT_CONFIGURED", "Cursor Cloud works on a hosted repository, and this one has no such `origin` remote.");
    branch.name = await branch.#git("symbolic-ref", "--short", "HEAD");
    return branch;
  }

  async push(): Promise<void> {
    await this.#git("push", "origin", `HEAD:refs/heads/${this.name}`);
  }

  async pull(): Promise<void> {
    await this.#git("fetch", "origin", `refs/heads/${this.name}`);
    await this.#git("merge", "--no-edit", "FETCH_HEAD");
  }

  async #git(...args: string[]): Promise<string> {
    const options = { cwd: this.#folder, env: this.#env, timeout: GIT_MS };
    const { stdout } = await promisify(execFile)("git", [...NO_HOOKS, ...args], options).catch(({ stderr, message }) =>
      fail("AGENT_FAILED", `git ${args[0]} failed for Cursor Cloud: ${String(stderr || message).trim()}`),
    );
    return stdout.trim();
  }
}
