import { join } from "node:path";
import { SANDBOX_PROGRAM, sandboxArguments, viewOf } from "@openmates/agents/sandbox";
import { type Environment, PrivateFolder, secretNames } from "@openmates/agents/system";
import type { CheckResult } from "@openmates/automation/types";
import { fail } from "@openmates/sdk";
import { readingRules } from "../config/reading-rules.ts";
import type { Worktree } from "../git/worktree.ts";
import { exec } from "../system/exec.ts";
import { explainHiddenPaths } from "./hidden-paths.ts";
import type { Job } from "./job.ts";

/** What tools need to find themselves. Any other variable may be a secret, whatever its name. */
const PLAIN_VARIABLE = /^(HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|VIRTUAL_ENV|\w*PATH|\w+_?(HOME|ROOT|DIR))$/;

/** The home folder cannot be written, and what is downloaded needs somewhere to go. */
const CACHES = 'export XDG_CACHE_HOME="$TMPDIR/cache" npm_config_cache="$TMPDIR/npm"';

function environmentFor(env: Environment, network: boolean): Environment {
  const secrets = secretNames(env);
  const kept = Object.entries(env).filter(
    ([name]) => (network || PLAIN_VARIABLE.test(name)) && !secrets.includes(name),
  );
  return { ...Object.fromEntries(kept), CI: "1" };
}

/**
 * Runs code that an agent wrote: with no secrets, and able to write only its worktree.
 * @param network - Also gives it the variables, such as a proxy's, that do not look secret.
 */
export async function runConfined(
  job: Pick<Job, "runtime" | "signal" | "print" | "next">,
  worktree: Worktree,
  command: string,
  { network = false } = {},
): Promise<CheckResult> {
  const { runtime, signal } = job;
  const { path, repository } = worktree;
  const needs = { folder: path, repository: repository.root, ...(await readingRules(runtime)) };
  const view = viewOf(runtime.computer.env, needs);
  const env = { ...environmentFor(runtime.computer.env, network), ...view.variables };
  const policy = { folder: path, view, writable: [path], frozen: [join(path, ".git")], sockets: [], network };
  const options = { cwd: path, env, signal, onText: job.print, timeoutMs: 0 };
  return PrivateFolder.during(async (scratch) => {
    const inSandbox = (script: string) =>
      exec(SANDBOX_PROGRAM, sandboxArguments(["/bin/sh", "-c", script], policy, scratch.path), options);
    const { ok, tail } = await inSandbox(network ? `${CACHES}\n${command}` : command);
    // A sandbox that cannot start is no fault in the agent's work.
    if (!ok && !(await inSandbox("true")).ok) {
      const cause = "The command runs only in a sandbox, and that did not start. On Linux, install bubblewrap.";
      fail("NOT_CONFIGURED", `${cause} ${tail}`);
    }
    const hint = ok ? "" : explainHiddenPaths(job, `${command}\n${tail}`, view);
    if (hint) job.print(`${hint}\n`);
    return { command, passed: ok, output: hint ? `${tail}\n\n${hint}` : tail };
  });
}
