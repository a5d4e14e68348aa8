import { join } from "node:path";
import {
  appArmorRefusal,
  freePort,
  openTunnel,
  portVariables,
  SANDBOX_PROGRAM,
  sandboxArguments,
  type Visibility,
  viewOf,
} from "@openmates/agents/sandbox";
import { type Environment, PrivateFolder, secretNames } from "@openmates/agents/system";
import type { CheckResult } from "@openmates/automation/types";
import { fail } from "@openmates/sdk";
import type { RunnerConfig } from "../config/config.ts";
import { readingRules } from "../config/reading-rules.ts";
import { exec } from "../system/exec.ts";
import { requireSupportedSystem } from "../system/supported.ts";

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

export interface Confinement {
  /** Where it starts, and all that it can write. */
  folder: string;
  /** The top of the repository that the folder belongs to. */
  repository: string;
  /** Folders in it that it cannot write after all. */
  frozen?: string[];
  signal?: AbortSignal;
  onText?(text: string): void;
  /** Also gives it the variables, such as a proxy's, that do not look secret. */
  network?: boolean;
  /** Its `OPENMATES_PORT`. By default a free one. */
  port?: number;
  /** Lets this computer connect to that port on 127.0.0.1 while the command runs. */
  expose?: boolean;
}

/** Runs code that an agent wrote: with no secrets, able to write only its folder, and to reach only the named ports. */
export async function runInSandbox(
  config: RunnerConfig,
  command: string,
  confinement: Confinement,
): Promise<CheckResult & { view: Visibility }> {
  const { folder, repository, signal, onText = () => {}, network = false, port, expose } = confinement;
  requireSupportedSystem();
  const { reach = [] } = config.settings;
  if (port === undefined) {
    const free = await freePort(reach);
    return runInSandbox(config, command, { ...confinement, port: free.port }).finally(free.release);
  }
  const rules = await readingRules(config);
  const ports = { reach, own: port, expose };
  const tunnel = network ? undefined : await openTunnel(ports);
  return PrivateFolder.during(async (scratch) => {
    const forTunnel = tunnel && { needed: [tunnel.folder.path], programs: [process.execPath] };
    const view = viewOf(config.computer.env, { folder, repository, ...rules, ...forTunnel });
    const env = { ...environmentFor(config.computer.env, network), ...view.variables, ...portVariables(ports) };
    const writable = tunnel ? [folder, tunnel.pipes] : [folder];
    const frozen = [join(folder, ".git"), ...(confinement.frozen ?? [])];
    const policy = { folder, view, writable, frozen, sockets: [], network, ports };
    const options = { cwd: folder, env, signal, onText, timeoutMs: 0 };
    const inSandbox = (script: string) =>
      exec(SANDBOX_PROGRAM, sandboxArguments(["/bin/sh", "-c", script], policy, scratch.path), options);
    const { ok, tail } = await inSandbox(`${network ? `${CACHES}\n` : (tunnel?.script ?? "")}${command}`);
    // A sandbox that cannot start is no fault in the agent's work.
    const trial = ok ? undefined : await inSandbox("true");
    if (trial && !trial.ok) {
      const cause = trial.missing ? "Install bubblewrap." : (appArmorRefusal(env) ?? trial.tail);
      fail("NOT_CONFIGURED", `The command runs only in a sandbox, and that did not start. ${cause}`);
    }
    return { command, passed: ok, output: tail, view };
  }).finally(() => tunnel?.close());
}
