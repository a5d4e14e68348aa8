import { listAgents } from "@openmates/agents/drivers";
import { computerOf } from "@openmates/agents/system";
import {
  DEFAULT_FOLDER,
  foldersOf,
  limitsOf,
  type ProjectSettings,
  readSettings,
  type Settings,
} from "@openmates/automation/computer/settings";
import type { RunnerLimits } from "@openmates/automation/types";
import { type ActiveAi, type Computer, fail, needsGrant, type Project } from "@openmates/sdk";
import { Repository } from "../git/repository.ts";

export interface Announcement {
  event:
    | "started"
    | "question"
    | "approval"
    | "warning"
    | "review"
    | "merged"
    | "failed"
    | "stopped"
    | "waiting"
    | "error";
  task: string;
  title: string;
  message: string;
}

/** How the runner was started, and its ways out to whoever started it. */
export interface Surroundings {
  /** Aborted when the runner stops. */
  signal: AbortSignal;
  /** It attends to one task for a command that waits, and picks up nothing. */
  foreground: boolean;
  stack: boolean;
  announce(announcement: Announcement): void;
  /** A run's step has changed. */
  pulse(): void;
  onText?(text: string): void;
}

/** One project on this computer, with its settings as they stood a moment ago. */
export interface Setup {
  project: Project;
  computer: Computer;
  all: Settings;
  own: ProjectSettings;
  limits: RunnerLimits;
  folders: Map<string, string>;
  /** Those that are ready, and why the others are not. */
  agents: ActiveAi[];
  agentProblems: Map<ActiveAi, string | null>;
}

export type Site = Setup & Surroundings;

export async function readSetup(project: Project): Promise<Setup> {
  const { session } = project;
  const computer = computerOf(session);
  const all = await readSettings(session);
  const agents = await listAgents(project, computer.env);
  return {
    project,
    computer,
    all,
    own: all.projects[project.id] ?? {},
    limits: limitsOf(all),
    folders: foldersOf(all, (await session.catalog()).links, project.id),
    agents: agents.filter(({ ready }) => ready).map(({ agent }) => agent),
    agentProblems: new Map(agents.map(({ agent, problem }) => [agent, problem])),
  };
}

/** For work that names none. An agent that has the network must be asked for. */
export function defaultAgent({ own, agents }: Setup): ActiveAi | undefined {
  return own.agent ?? agents.find(needsGrant);
}

export function repositoryOf({ folders, computer }: Setup, { folder }: { folder: string | null }): Repository {
  const name = folder ?? DEFAULT_FOLDER;
  return new Repository(
    folders.get(name) ?? fail("NOT_CONFIGURED", `This computer has no folder called ${name}.`),
    computer.env,
  );
}
