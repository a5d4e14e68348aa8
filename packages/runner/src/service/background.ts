import { spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { computerOf } from "@openmates/agents/system";
import { requireFolder } from "@openmates/automation/computer/settings";
import { type Computer, type Context, fail, type Session } from "@openmates/sdk";
import { exec } from "../system/exec.ts";
import { liveLease, RUNNER_LEASE, refuseSecondRunner, updateLease } from "../system/leases.ts";

const WAIT_MS = 30_000;
const UNIT = "openmates-runner.service";
const LABEL = "openmates.runner";
/** A service's file is plain text, so it gets the variables that say where things are and none that may be a secret. */
const KEPT_VARIABLES = ["PATH", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "OPENMATES_KEYSTORE"];

const startCommand = ({ program }: Computer, stack: boolean | undefined): string[] => [
  ...program,
  "runner",
  "start",
  ...(stack ? ["--stack"] : []),
];

async function waitUntil(isSo: () => Promise<boolean>): Promise<boolean> {
  for (const deadline = Date.now() + WAIT_MS; Date.now() < deadline; await sleep(50)) if (await isSo()) return true;
  return false;
}

/** Asks through the store and signals nobody, since a pid may by now be another program's. */
export async function stopRunner(session: Session): Promise<{ stopped: boolean }> {
  const lease = await liveLease(session, RUNNER_LEASE);
  if (!lease) return { stopped: false };
  await updateLease(session, RUNNER_LEASE, lease.token, { stop: true });
  if (await waitUntil(async () => (await liveLease(session, RUNNER_LEASE))?.token !== lease.token))
    return { stopped: true };
  return fail(
    "LOCK_TIMEOUT",
    `The runner (process ${lease.holder.pid}) was asked to stop, and has not within ${WAIT_MS / 1000} s. It may be frozen.`,
  );
}

export async function startInBackground({ stack }: { stack?: boolean }, context: Context): Promise<{ pid: number }> {
  const { session } = context;
  const computer = computerOf(session);
  const [node = "", ...args] = startCommand(computer, stack);
  const logFile = join(computer.stateDir, "runner.log");
  if (await liveLease(session, RUNNER_LEASE)) refuseSecondRunner();
  const log = openSync(logFile, "w", 0o600);
  const env = {
    ...computer.env,
    OPENMATES_STATE_DIR: computer.stateDir,
    OPENMATES_PROJECT: (await context.project()).id,
  };
  const child = spawn(node, args, { cwd: computer.cwd, env, detached: true, stdio: ["ignore", "ignore", log] });
  child.unref();
  closeSync(log);
  const isUp = async (): Promise<boolean> => (await liveLease(session, RUNNER_LEASE))?.holder.pid === child.pid;
  await waitUntil(async () => child.exitCode !== null || isUp());
  if (await isUp()) return { pid: child.pid as number };
  return fail("INVALID_STATE", `The runner did not start. ${readFileSync(logFile, "utf8").trim()}`);
}

/** See systemd.syntax(7) and systemd.service(5). */
function systemdUnit(command: string[], env: [string, string][]): string {
  const quote = (text: string): string => JSON.stringify(text).replaceAll("%", "%%");
  return [
    "[Unit]\nDescription=openmates runner\n\n[Service]",
    `ExecStart=${command.map((word) => quote(word).replaceAll("$", "$$$$")).join(" ")}`,
    ...env.map(([name, value]) => `Environment=${quote(`${name}=${value}`)}`),
    "KillMode=mixed\nRestart=on-failure\nRestartSec=10\n\n[Install]\nWantedBy=default.target\n",
  ].join("\n");
}

/** See launchd.plist(5). */
function launchAgent(command: string[], env: [string, string][]): string {
  const text = (value: string): string => `<string>${value.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</string>`;
  return `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key>${text(LABEL)}
<key>ProgramArguments</key><array>${command.map(text).join("")}</array>
<key>EnvironmentVariables</key><dict>${env.map(([name, value]) => `<key>${name}</key>${text(value)}`).join("")}</dict>
<key>RunAtLoad</key><true/>
<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict></plist>
`;
}

export interface Installation {
  path: string;
  installed: boolean;
  /** Set when the service manager did not take the change: the command to run by hand, and what it said. */
  todo: { command: string; error: string } | null;
}

export async function install(
  { stack, remove }: { stack?: boolean; remove?: boolean },
  context: Context,
): Promise<Installation> {
  const computer = computerOf(context.session);
  const { env, stateDir, cwd } = computer;
  if (process.platform === "win32") fail("NOT_CONFIGURED", "The runner needs Linux or macOS. On Windows, use WSL.");
  if (!remove) await requireFolder(context.session, (await context.project()).id);
  const home = env.HOME || homedir();
  const onMac = process.platform === "darwin";
  const path = onMac
    ? join(home, "Library/LaunchAgents", `${LABEL}.plist`)
    : join(env.XDG_CONFIG_HOME || join(home, ".config"), "systemd/user", UNIT);
  const [manager = "", ...args] = onMac
    ? ["launchctl", remove ? "bootout" : "bootstrap", `gui/${process.getuid?.()}`, path]
    : ["systemctl", "--user", remove ? "disable" : "enable", "--now", UNIT];
  if (!remove) {
    const kept = KEPT_VARIABLES.flatMap((name): [string, string][] => (env[name] ? [[name, env[name]]] : []));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      (onMac ? launchAgent : systemdUnit)(startCommand(computer, stack), [...kept, ["OPENMATES_STATE_DIR", stateDir]]),
    );
  }
  const { ok, tail } = await exec(manager, args, { cwd, env });
  if (remove) rmSync(path, { force: true });
  return { path, installed: !remove, todo: ok ? null : { command: [manager, ...args].join(" "), error: tail } };
}
