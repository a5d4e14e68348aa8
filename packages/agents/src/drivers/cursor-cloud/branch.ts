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
export interface SharedBranch {
  name: string;
  url: string;
  /** Makes the branch there if it is missing, at a commit that the remote already has. */
  create(): Promise<void>;
  pull(): Promise<void>;
}

export async function sharedBranch(folder: string, env: Environment): Promise<SharedBranch> {
  const options = { cwd: folder, env: { ...env, GIT_TERMINAL_PROMPT: "0" }, timeout: GIT_MS };
  async function git(...args: string[]): Promise<string> {
    const { stdout } = await promisify(execFile)("git", [...NO_HOOKS, ...IDENTITY, ...args], options).catch(
      ({ stderr, message }) =>
        fail("AGENT_FAILED", `git ${args[0]} failed for Cursor Cloud: ${String(stderr || message).trim()}`),
    );
    return stdout.trim();
  }
  const name = await git("symbolic-ref", "--short", "HEAD");
  const ref = `refs/heads/${name}`;
  const mark = (what: string): string => `branch.${name}.openmates-${what}`;
  // The runner leaves this empty for a base that no remote has.
  const remote = await git("config", "--default=origin", mark("remote"));
  const url =
    repositoryUrl(remote && (await git("config", "--default=", `remote.${remote}.url`))) ??
    fail("NOT_CONFIGURED", "Cursor Cloud works on a hosted repository, and no such remote has the base branch.");

  async function create(): Promise<void> {
    if (await git("ls-remote", "--", remote, ref)) return;
    if (await git("rev-list", "-1", "HEAD", "--not", `--remotes=${remote}`)) {
      fail(
        "AGENT_FAILED",
        "Cursor Cloud cannot go on from work that is only on this computer, since it would be pushed before review. Use another agent.",
      );
    }
    await git("push", "--no-follow-tags", "--recurse-submodules=no", "--", remote, `HEAD:${ref}`);
  }

  async function pull(): Promise<void> {
    await git("fetch", "--no-tags", "--", remote, ref);
    const tip = await git("rev-parse", "FETCH_HEAD");
    const pulled = await git("config", "--default=", mark("pulled"));
    // A hand-in makes the branch one commit, after which git no longer knows that it holds what was pulled before.
    if (pulled) await git(...MERGE, "--strategy=ours", pulled);
    await git(...MERGE, tip);
    await git("config", mark("pulled"), tip);
  }

  return { name, url, create, pull };
}
