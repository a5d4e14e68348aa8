import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { computerOf, homeOf } from "@openmates/agents/system";
import { requireFolder } from "@openmates/automation/computer/settings";
import { type Context, fail } from "@openmates/sdk";
import { exec } from "../system/exec.ts";
import { startArguments } from "./background.ts";

const UNIT = "openmates-runner.service";
const LABEL = "openmates.runner";
/** A service's file is plain text, so it gets the variables that say where things are and none that may be a secret. */
const KEPT_VARIABLES = ["PATH", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "OPENMATES_KEYSTORE", "XDG_DATA_HOME"];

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

/** The result of installing the runner as a service, or of removing it. */
export interface RunnerInstallation {
  /** The service's file. */
  path: string;
  /** False after a removal. */
  installed: boolean;
  /** Set when the service manager did not take the change. */
  todo: {
    /** The command to run by hand. */
    command: string;
    /** What the service manager said. */
    error: string;
  } | null;
}

export async function install(
  { stack, remove }: { stack?: boolean; remove?: boolean },
  context: Context,
): Promise<RunnerInstallation> {
  const computer = computerOf(context.session);
  const { env, stateDir, cwd } = computer;
  if (process.platform === "win32") fail("NOT_CONFIGURED", "The runner needs Linux or macOS. On Windows, use WSL.");
  if (!remove) await requireFolder(context.session, (await context.project()).id);
  const home = homeOf(env);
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
    const command = [...computer.program, ...startArguments(stack)];
    writeFileSync(path, (onMac ? launchAgent : systemdUnit)(command, [...kept, ["OPENMATES_STATE_DIR", stateDir]]));
  }
  const { ok, tail } = await exec(manager, args, { cwd, env });
  if (remove) rmSync(path, { force: true });
  return { path, installed: !remove, todo: ok ? null : { command: [manager, ...args].join(" "), error: tail } };
}
