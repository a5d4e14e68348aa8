import { join } from "node:path";
import { SANDBOX_PROGRAM, type SandboxPolicy, sandboxArguments, viewOf } from "@openmates/agents/sandbox";
import type { Environment } from "@openmates/agents/system";
import { PrivateFolder, secretNames } from "@openmates/agents/system";
import type { CheckResult } from "@openmates/automation/types";
import { fail } from "@openmates/sdk";
import type { Setup } from "../config/config.ts";
import { readingRules } from "../config/reading-rules.ts";
import type { Worktree } from "../git/worktree.ts";
import { type ExecOptions, exec } from "../system/exec.ts";
import { hiddenPathHint } from "./hidden-paths.ts";

/** What tools need to find themselves. Any other variable may be a secret, whatever its name. */
const PLAIN_VARIABLE = /^(HOME|USER|LOGNAME|SHELL|TERM|LANG|LC_\w+|TZ|VIRTUAL_ENV|\w*PATH|\w+_?(HOME|ROOT|DIR))$/;

/** The home folder cannot be written, and what is downloaded needs somewhere to go. */
const CACHES = 'export XDG_CACHE_HOME="$TMPDIR/cache" npm_config_cache="$TMPDIR/npm"';

interface Options extends Pick<ExecOptions, "signal">, Required<Pick<ExecOptions, "onText">> {
  /** Also gives it the variables, such as a proxy's, that do not look secret. */
  network?: boolean;
}

function environmentFor(env: Environment, network: boolean): Environment {
  const secrets = secretNames(env);
  const kept = Object.entries(env).filter(
    ([name]) => (network || PLAIN_VARIABLE.test(name)) && !secrets.includes(name),
  );
  return { ...Object.fromEntries(kept), CI: "1" };
}

/** Runs code that an agent wrote: with no secrets, and able to write only its worktree. */
export async function runConfined(
  command: string,
  { path, repository }: Worktree,
  setup: Setup,
  { network = false, ...options }: Options,
): Promise<CheckResult> {
  const view = viewOf(setup.computer.env, {
    folder: path,
    repository: repository.root,
    ...(await readingRules(setup)),
  });
  const env = { ...environmentFor(setup.computer.env, network), ...view.variables };
  const walls: SandboxPolicy = {
    folder: path,
    view,
    writable: [path],
    frozen: [join(path, ".git")],
    sockets: [],
    network,
  };
  return PrivateFolder.during(async (scratch) => {
    const inSandbox = (script: string) =>
      exec(SANDBOX_PROGRAM, sandboxArguments(["/bin/sh", "-c", script], walls, scratch.path), {
        ...options,
        cwd: path,
        env,
        timeoutMs: 0,
      });
    const { ok, tail } = await inSandbox(network ? `${CACHES}\n${command}` : command);
    // A sandbox that cannot start is no fault in the agent's work.
    if (!ok && !(await inSandbox("true")).ok) {
      fail(
        "NOT_CONFIGURED",
        `The command runs only in a sandbox, and that did not start. On Linux, install bubblewrap. ${tail}`,
      );
    }
    const hint = ok ? "" : hiddenPathHint(`${command}\n${tail}`, view, setup);
    if (hint) options.onText(`${hint}\n`);
    return { command, passed: ok, output: hint ? `${tail}\n\n${hint}` : tail };
  });
}
