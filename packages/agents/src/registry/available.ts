import {
  type ActiveAi,
  type Advice,
  AI_NAMES,
  agentFlag,
  fail,
  needsGrant,
  type Project,
  RUNNABLE_AIS,
  type RunnableAi,
  suggest,
} from "@openmates/sdk";
import { KNOWN_AGENTS } from "../drivers/acp/agents.ts";
import type { CloudAccess } from "../drivers/cursor-cloud/api.ts";
import type { DriverOptions, RunDriver } from "../drivers/driver.ts";
import { type OwnProgram, pathsOf } from "../drivers/own-program.ts";
import { appArmorRefusal } from "../sandbox/apparmor.ts";
import { SANDBOX_PROGRAM } from "../sandbox/command.ts";
import { findProgram } from "../sandbox/find-program.ts";
import type { Environment } from "../system/environment.ts";
import { loadDriver } from "./load.ts";
import { type AgentSettings, allowsCloud, readAgentSettings } from "./settings.ts";
import type { AgentInfo } from "./types.ts";

const PROGRAMS: Partial<Record<RunnableAi, string>> = {
  codex: "codex",
  claude_code: "claude",
  cursor: KNOWN_AGENTS.cursor.command,
  gemini: KNOWN_AGENTS.gemini.command,
};

function confinementOf(ai: RunnableAi, own: OwnProgram | undefined): AgentInfo["confinement"] {
  if (needsGrant(ai)) return "sandbox";
  if (ai === "cursor_cloud") return "cloud";
  if (own?.sandbox !== false) return "files";
  return ai === "command" ? "none" : "prompts";
}

function describe(ai: RunnableAi, settings: AgentSettings, cloudAllowed: boolean, env: Environment): AgentInfo {
  const own = ai === "acp" || ai === "command" ? settings[ai] : undefined;
  const program = PROGRAMS[ai] ?? own?.command[0];
  const confinement = confinementOf(ai, own);
  const agent = agentFlag(ai);
  const findProblem = (): [problem?: string, advice?: Advice] => {
    if (ai === "cursor_cloud") {
      const off = "It is off in this project, since it gets task text in the clear.";
      if (!cloudAllowed) return [off, suggest("An owner can turn it on", "agents.enable", { agent })];
      const advice = suggest("Set one", "agents.configure", { agent, apiKey: null });
      return settings.cursor_cloud ? [] : ["This computer has no key for it.", advice];
    }
    if (!program)
      return ["This computer has no program for it.", suggest("Set one", "agents.configure", { agent, command: null })];
    if (!findProgram(program, env)) return [`There is no \`${program}\` on the PATH.`];
    if (confinement !== "files" && confinement !== "sandbox") return [];
    if (process.platform === "win32") return ["It works unattended only on Linux and macOS. On Windows, use WSL."];
    const lacksSandbox = confinement === "files" && !findProgram(SANDBOX_PROGRAM, env);
    return [lacksSandbox ? "Its sandbox needs bubblewrap, which is not installed." : appArmorRefusal(env)];
  };
  const [problem = null, advice] = findProblem();
  return {
    agent: ai,
    name: AI_NAMES[ai],
    ready: problem === null,
    problem,
    ...advice,
    confinement,
    command: own?.command ?? (program ? [program] : null),
    env: own?.env ?? [],
    writable: own?.writable ?? [],
    url: ai === "cursor_cloud" ? (settings.cursor_cloud?.url ?? null) : null,
    enabled: ai !== "cursor_cloud" || cloudAllowed,
  };
}

export async function listAgents(project: Project, env: Environment): Promise<AgentInfo[]> {
  const settings = await readAgentSettings(project.session);
  const cloudAllowed = await project.readLocal(allowsCloud);
  return RUNNABLE_AIS.map((ai) => describe(ai, settings, cloudAllowed, env));
}

/** The driver for unattended work in `project`, as this computer has it set up. */
export async function driverFor(project: Project, wanted: ActiveAi, options: DriverOptions): Promise<RunDriver> {
  const ai =
    RUNNABLE_AIS.find((known) => known === wanted) ??
    fail("AGENT_UNAVAILABLE", `A runner cannot start ${AI_NAMES[wanted]}.`);
  if (needsGrant(ai)) {
    const driver = await loadDriver(ai, options);
    return {
      ...driver,
      async run(runOptions) {
        // The agent would start, and see each of its commands fail.
        const refusal = !runOptions.readOnly && appArmorRefusal(options.env);
        return refusal ? fail("AGENT_UNAVAILABLE", refusal) : driver.run(runOptions);
      },
    };
  }
  const settings = await readAgentSettings(project.session);
  const requireReady = async (): Promise<void> => {
    const { name, problem, next } = describe(ai, settings, await project.readLocal(allowsCloud), options.env);
    if (problem) fail("AGENT_UNAVAILABLE", `${name} cannot be used. ${problem}`, { next });
  };
  await requireReady();
  if (ai === "cursor_cloud") {
    const { cursorCloudDriver } = await import("../drivers/cursor-cloud/driver.ts");
    return cursorCloudDriver(settings[ai] as CloudAccess, {
      ...options,
      beforeSending: requireReady,
      now: () => project.session.now(),
    });
  }
  if (ai === "command")
    return (await import("../drivers/command/driver.ts")).commandDriver(settings[ai] as OwnProgram, options);
  const { acpDriver } = await import("../drivers/acp/driver.ts");
  if (ai !== "acp") return acpDriver(ai, KNOWN_AGENTS[ai], options);
  const own = settings.acp as OwnProgram;
  const [command = "", ...args] = own.command;
  const isOwnSecret = (name: string): boolean => own.env.includes(name);
  return acpDriver(ai, { command, isOwnSecret, paths: () => pathsOf(own), launch: () => ({ args }) }, options);
}
