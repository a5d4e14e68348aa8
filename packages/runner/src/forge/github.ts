import { repositoryUrl } from "@openmates/agents/drivers";
import type { Environment } from "@openmates/agents/system";
import type { CommitText, RunnerSettings } from "@openmates/automation/types";
import { fail } from "@openmates/sdk";
import * as z from "zod/mini";
import type { Repository } from "../git/repository.ts";
import { exec } from "../system/exec.ts";

const QUIET = { GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };
const NO_TOKENS = { GH_TOKEN: "", GITHUB_TOKEN: "", GH_ENTERPRISE_TOKEN: "", GITHUB_ENTERPRISE_TOKEN: "" };

const pullRequestSchema = z.object({
  url: z.string(),
  state: z.string(),
  headRefOid: z.string(),
  baseRefName: z.string(),
});

/** What merging needs to know of a pull request, in no one forge's words. */
export interface PullRequest {
  url: string;
  isOpen: boolean;
  isMerged: boolean;
  /** The commit at the tip of its branch. */
  head: string;
  base: string;
}

/** A repository on a host where `gh` is logged in. */
export interface Forge {
  host: string;
  /** `owner/name`. */
  path: string;
}

async function gh({ root, env }: Repository, args: string[], input?: string): Promise<string> {
  const { ok, missing, bytes, tail } = await exec("gh", args, { cwd: root, env: { ...env, ...QUIET }, input });
  if (missing) fail("NOT_CONFIGURED", "gh is not installed.");
  return ok ? bytes.toString().trim() : fail("INVALID_STATE", `gh ${args.slice(0, 2).join(" ")} failed: ${tail}`);
}

/** What a program prints, or nothing if it fails. */
async function printed({ root, env }: Repository, [program = "", ...args]: string[], more?: Environment) {
  const { ok, bytes } = await exec(program, args, { cwd: root, env: { ...env, ...QUIET, ...more } });
  return ok ? bytes.toString().trim() : "";
}

/** It asks no server, so that an outage, an expired token or a locked keyring never passes for having no forge. */
async function isLoggedIn(repository: Repository, host: string): Promise<boolean> {
  // gh would offer a token from the environment to any host.
  const env = host === "github.com" || host === repository.env.GH_HOST?.toLowerCase() ? {} : NO_TOKENS;
  return !!(
    (await printed(repository, ["gh", "config", "get", "user", `--host=${host}`])) ||
    (await printed(repository, ["gh", "auth", "token", `--hostname=${host}`], env))
  );
}

/** Undefined if the remote is a plain git server, as far as `gh` knows. */
export async function forgeOf(repository: Repository, remote: string): Promise<Forge | undefined> {
  const written = await repository.ask(["config", `remote.${remote}.url`]);
  for (const address of new Set([await repository.git(["remote", "get-url", "--", remote]), written ?? ""])) {
    const url = repositoryUrl(address);
    if (!url) continue;
    const { hostname, pathname } = new URL(url);
    const at = async (name: string | undefined): Promise<Forge | undefined> => {
      const host = name?.toLowerCase().replace(/^(ssh|www)\.(?=github\.com$)/, "");
      return host && (await isLoggedIn(repository, host)) ? { host, path: pathname.slice(1) } : undefined;
    };
    // People with two accounts reach the host by an alias in their ssh settings.
    const behindAlias = async (): Promise<string | undefined> =>
      /^hostname (.+)$/m.exec(await printed(repository, ["ssh", "-G", "--", hostname]))?.[1];
    const forge = (await at(hostname)) ?? (/^https?:/.test(address) ? undefined : await at(await behindAlias()));
    if (forge) return forge;
  }
}

/** @param which - Its URL, or its branch and the repository. */
export async function viewPullRequest(repository: Repository, ...which: string[]): Promise<PullRequest> {
  const fields = Object.keys(pullRequestSchema.shape).join();
  const shown = await gh(repository, ["pr", "view", ...which, `--json=${fields}`]);
  const { url, state, headRefOid: head, baseRefName: base } = pullRequestSchema.parse(JSON.parse(shown));
  return { url, isOpen: state === "OPEN", isMerged: state === "MERGED", head, base };
}

/** GitHub refuses if the branch has moved past `commit`. */
export async function mergePullRequest(
  repository: Repository,
  url: string,
  commit: string,
  method: RunnerSettings["merge_method"],
): Promise<void> {
  await gh(repository, ["pr", "merge", url, `--${method}`, `--match-head-commit=${commit}`]);
}

/** Opens the branch's pull request, or takes up the one that is open, and returns its address. */
export async function openPullRequest(
  repository: Repository,
  { host, path }: Forge,
  { head, base }: { head: string; base: string },
  { title, body }: CommitText,
  { replacesText }: { replacesText: boolean },
): Promise<string> {
  // Left to itself, gh prefers a remote called upstream, which may be somebody else's repository.
  const where = `--repo=${host}/${path}`;
  const earlier = await viewPullRequest(repository, head, where).catch(() => undefined);
  if (earlier?.isOpen && earlier.base === base) {
    const endpoint = `repos/${path}/pulls/${earlier.url.split("/").at(-1)}`;
    const update = ["api", endpoint, `--hostname=${host}`, "--method=PATCH", "--input=-"];
    // Its older text is there already, so a failure to replace that need not hold up the work.
    if (replacesText) await gh(repository, update, JSON.stringify({ title, body })).catch(() => {});
    return earlier.url;
  }
  const args = ["pr", "create", where, `--head=${head}`, `--base=${base}`, `--title=${title}`, "--body-file=-"];
  const url = /^https?:\/\/\S{1,900}$/m.exec(await gh(repository, args, body))?.[0];
  return url ?? fail("INVALID_STATE", "gh printed no address.");
}
