import { listAgents } from "@openmates/agents/drivers";
import { computerOf } from "@openmates/agents/system";
import {
  DEFAULT_FOLDER,
  foldersOf,
  limitsOf,
  type ProjectSettings,
  readSettings,
} from "@openmates/automation/computer/settings";
import type { RunnerLimits } from "@openmates/automation/types";
import { type ActiveAi, type Computer, fail, needsGrant, type Project } from "@openmates/sdk";
import { Repository } from "../git/repository.ts";
import { computerName } from "./name.ts";
import { readingRules } from "./reading-rules.ts";

/** One project on this computer, with its settings as they stood a moment ago. */
export interface RunnerConfig {
  project: Project;
  computer: Computer;
  /** What other members see this computer as. */
  computerName: string;
  settings: ProjectSettings;
  limits: RunnerLimits;
  folders: Map<string, string>;
  /** The agents that are ready. `agentProblems` says why the others are not. */
  agents: ActiveAi[];
  agentProblems: Map<ActiveAi, string | null>;
}

export async function readConfig(project: Project): Promise<RunnerConfig> {
  const { session } = project;
  const computer = computerOf(session);
  const all = await readSettings(session);
  const agents = await listAgents(project, computer.env);
  return {
    project,
    computer,
    computerName: computerName(all),
    settings: all.projects[project.id] ?? {},
    limits: limitsOf(all),
    folders: foldersOf(all, (await session.catalog()).links, project.id),
    agents: agents.filter(({ ready }) => ready).map(({ agent }) => agent),
    agentProblems: new Map(agents.map(({ agent, problem }) => [agent, problem])),
  };
}

/** The agent for work that names none. One that can reach the network is never chosen unasked. */
export function defaultAgent({ settings, agents }: RunnerConfig): ActiveAi | undefined {
  return settings.agent ?? agents.find(needsGrant);
}

export function repositoryOf(config: RunnerConfig, { folder }: { folder: string | null }): Repository {
  const { folders, computer, settings } = config;
  const name = folder ?? DEFAULT_FOLDER;
  const root = folders.get(name) ?? fail("NOT_CONFIGURED", `This computer has no folder called ${name}.`);
  return new Repository(root, computer.env, {
    worktrees: settings.worktrees,
    readingRules: () => readingRules(config),
  });
}
