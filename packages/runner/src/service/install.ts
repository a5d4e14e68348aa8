import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { computerOf, type Environment, homeOf, shellWord } from "@openmates/agents/system";
import { requireFolder } from "@openmates/automation/computer/settings";
import type { Context } from "@openmates/sdk";
import { exec } from "../system/exec.ts";
import { requireSupportedSystem } from "../system/supported.ts";
import { LOG_FILE, startArguments } from "./background.ts";
import { lastingNode, serviceVariables } from "./service-environment.ts";
import { LABEL, launchAgent, type Service, systemdUnit, UNIT } from "./service-files.ts";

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

interface Manager {
  path: string;
  write(service: Service): string;
  stop: string[];
  start: string[][];
}

function launchd(env: Environment): Manager {
  const path = join(homeOf(env), "Library/LaunchAgents", `${LABEL}.plist`);
  const launchctl = (verb: string): string[] => ["launchctl", verb, `gui/${process.getuid?.()}`, path];
  return { path, write: launchAgent, stop: launchctl("bootout"), start: [launchctl("bootstrap")] };
}

function systemd(env: Environment): Manager {
  const systemctl = (verb: string): string[] => ["systemctl", "--user", verb, "--now", UNIT];
  return {
    path: join(env.XDG_CONFIG_HOME || join(homeOf(env), ".config"), "systemd/user", UNIT),
    write: systemdUnit,
    stop: systemctl("disable"),
    // Without lingering, a user's services stop at logout.
    start: [systemctl("enable"), ["loginctl", "enable-linger"]],
  };
}

/** A version manager keeps each Node in a folder of its own, which goes with that version. */
const VERSIONED = /[/@-]v?\d+\.\d+\.\d+[^/]*\//;

export async function install(
  { stack, remove }: { stack?: boolean; remove?: boolean },
  context: Context,
): Promise<RunnerInstallation> {
  const { session } = context;
  const { env, stateDir, cwd, program } = computerOf(session);
  requireSupportedSystem();
  const { path, write, stop, start } = (process.platform === "darwin" ? launchd : systemd)(env);
  const run = async (commands: string[][]): Promise<RunnerInstallation["todo"]> => {
    for (const [index, [manager = "", ...args]] of commands.entries()) {
      const { ok, tail } = await exec(manager, args, { cwd, env });
      const left = commands
        .slice(index)
        .map((words) => words.map((word) => (word === path ? shellWord(word) : word)).join(" "));
      if (!ok) return { command: left.join(" && "), error: tail };
    }
    return null;
  };
  if (remove) {
    const todo = await run([stop]);
    rmSync(path, { force: true });
    return { path, installed: false, todo };
  }

  await requireFolder(session, (await context.project()).id);
  const [node = "", ...script] = program;
  const command = [lastingNode(node, env), ...script];
  const versioned = command.find((word) => VERSIONED.test(word));
  if (versioned)
    session.notify("info", `The service starts ${versioned}. Install it again if you remove that version.`);
  // One that is installed already would keep its old command and variables.
  if (existsSync(path)) await run([stop]);
  const text = write({
    command: [...command, ...startArguments(stack)],
    env: [...serviceVariables(env, cwd), ["OPENMATES_STATE_DIR", stateDir]],
    log: join(stateDir, LOG_FILE),
  });
  mkdirSync(dirname(path), { recursive: true });
  rmSync(path, { force: true });
  // A proxy's address may hold a password.
  writeFileSync(path, text, { mode: 0o600 });
  return { path, installed: true, todo: await run(start) };
}
