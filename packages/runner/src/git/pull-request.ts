import { fail } from "@openmates/sdk";
import * as z from "zod/mini";
import type { RunnerSettings } from "../types.ts";
import { exec } from "./exec.ts";
import type { Base, Repository } from "./repository.ts";
import type { Worktree } from "./worktree.ts";

const TITLE_CHARACTERS = 250;
const BODY_CHARACTERS = 60_000;

const PullRequest = z.object({ url: z.string(), state: z.string(), headRefOid: z.string() });

async function gh({ root, env }: Repository, args: string[], input?: string): Promise<string> {
  const quiet = { ...env, GH_PROMPT_DISABLED: "1", GH_NO_UPDATE_NOTIFIER: "1", NO_COLOR: "1" };
  const { ok, missing, bytes, tail } = await exec("gh", args, { cwd: root, env: quiet, input });
  if (missing) fail("NOT_CONFIGURED", "gh is not installed.");
  return ok ? bytes.toString().trim() : fail("INVALID_STATE", `gh ${args.slice(0, 2).join(" ")} failed: ${tail}`);
}

/** @param which - Its URL or its branch. */
export async function viewPullRequest(repository: Repository, which: string): Promise<z.output<typeof PullRequest>> {
  return PullRequest.parse(JSON.parse(await gh(repository, ["pr", "view", which, "--json", "url,state,headRefOid"])));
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

/** Pushes and opens a pull request as far as that is possible. `note` says how far, for the task. */
export async function publish(
  { repository, branch }: Worktree,
  base: Pick<Base, "branch">,
  commit: string,
  { title, body }: { title: string; body: string },
): Promise<{ url: string | null; note: string }> {
  const remote = await repository.remote();
  if (!remote)
    return { url: null, note: `The work is on the branch ${branch}. There is no remote, so there is no pull request.` };
  let reached = `The work is on the branch ${branch}, which could not be pushed.`;
  try {
    await repository.push(remote, commit, branch);
    reached = `The branch ${branch} was pushed, but there is no pull request.`;
    const earlier = await viewPullRequest(repository, branch).catch(() => undefined);
    const oneLine = title.replace(/[\s\0]+/g, " ").slice(0, TITLE_CHARACTERS);
    const args = ["pr", "create", `--head=${branch}`, `--base=${base.branch}`, `--title=${oneLine}`, "--body-file=-"];
    const printed =
      earlier?.state === "OPEN" ? earlier.url : await gh(repository, args, body.slice(0, BODY_CHARACTERS));
    const url = /^https?:\/\/\S{1,900}$/m.exec(printed)?.[0] ?? fail("INVALID_STATE", "gh printed no address.");
    return { url, note: `Pull request: ${url}` };
  } catch (error) {
    return { url: null, note: `${reached} ${(error as Error).message}` };
  }
}
