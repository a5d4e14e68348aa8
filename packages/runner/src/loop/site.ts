import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { type ActiveAi, type Computer, fail, type Project } from "@openmates/sdk";
import {
  computerOf,
  DEFAULT_FOLDER,
  foldersOf,
  limitsOf,
  type ProjectSettings,
  readSettings,
  type Settings,
} from "../computer/settings.ts";
import { Repository } from "../git/repository.ts";
import type { RunnerLimits } from "../types.ts";

/** The program that each driver needs. The first that is installed is the default. */
const PROGRAMS: Partial<Record<ActiveAi, string>> = { codex: "codex", claude_code: "claude" };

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
  agents: ActiveAi[];
}

export type Site = Setup & Surroundings;

function isInstalled(program: string, { env }: Computer): boolean {
  return (env.PATH ?? "").split(delimiter).some((folder) => {
    try {
      accessSync(join(folder, program), constants.X_OK);
      return true;
    } catch {
      return false;
    }
  });
}

export async function readSetup(project: Project): Promise<Setup> {
  const { session } = project;
  const computer = computerOf(session);
  const all = await readSettings(session);
  return {
    project,
    computer,
    all,
    own: all.projects[project.id] ?? {},
    limits: limitsOf(all),
    folders: foldersOf(all, (await session.catalog()).links, project.id),
    agents: Object.entries(PROGRAMS).flatMap(([ai, program]) =>
      isInstalled(program, computer) ? (ai as ActiveAi) : [],
    ),
  };
}

export function repositoryOf({ folders, computer }: Setup, { folder }: { folder: string | null }): Repository {
  const name = folder ?? DEFAULT_FOLDER;
  return new Repository(
    folders.get(name) ?? fail("NOT_CONFIGURED", `This computer has no folder called ${name}.`),
    computer.env,
  );
}
