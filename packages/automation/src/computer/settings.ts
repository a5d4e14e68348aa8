import {
  type ActiveAi,
  fail,
  findProject,
  type LocalData,
  type ProjectView,
  type Session,
  suggest,
} from "@openmates/sdk";
import type { RunnerLimits, RunnerSettings } from "../results/computers.ts";

export const DEFAULT_FOLDER = "default";
const DEFAULT_LIMITS: RunnerLimits = {
  runs: 2,
  minutes: 60,
  tokens_per_day: 5_000_000,
  wait_hours: 168,
  chain: 3,
  quiet_hours: null,
};
const NAME = "runner/settings";

export interface Trust {
  all?: boolean;
  /** Account ids. */
  members?: string[];
  /** Account ids of members who may order a merge, whether or not their text is trusted. */
  mergers?: string[];
  /** Such as `import`. Text with one of these origins counts as its signer's own. */
  origins?: string[];
  /** Logins on the forge whose review comments and checks may reach an agent. */
  forgeUsers?: string[];
}

export interface ProjectSettings {
  folders?: Record<string, string>;
  agent?: ActiveAi;
  model?: string;
  fallbackModel?: string;
  check?: string;
  setup?: string;
  base?: string;
  allow?: string[];
  /** Absolute paths in the hidden home folder that agents and checks may read. */
  readable?: string[];
  /** The real path of the folder in which new worktrees are made. */
  worktrees?: string;
  preview?: string;
  /** The loopback ports that agents and checks may connect to. */
  reach?: number[];
  mergeMethod?: NonNullable<RunnerSettings["merge_method"]>;
  deleteBranch?: boolean;
  publish?: boolean;
  reports?: boolean;
  linkCommits?: boolean;
  trust?: Trust;
  /** The hashes of the memories, skills and schedules that the owner approved. */
  approved?: string[];
}

/** Sealed on this device and never in a log, so that no other member can choose a folder, a command or whom to trust. */
export interface Settings {
  name?: string;
  notify?: string;
  limits?: Partial<RunnerLimits>;
  projects: Record<string, ProjectSettings>;
}

const settingsIn = async (data: LocalData): Promise<Settings> => (await data.get(NAME)) ?? { projects: {} };

export function readSettings(session: Session): Promise<Settings> {
  return session.readDevice(settingsIn);
}

/** This device's settings for the project that `view` shows. */
export async function settingsOf(view: ProjectView): Promise<ProjectSettings> {
  return (await settingsIn(view.deviceData)).projects[view.project] ?? {};
}

/** Lets `change` alter the settings in place, with other processes shut out. */
export function updateSettings(
  session: Session,
  project: string,
  change: (own: ProjectSettings, all: Settings) => void,
): Promise<Settings> {
  return session.updateDevice(
    async (data) => {
      const settings = await settingsIn(data);
      settings.projects[project] ??= {};
      change(settings.projects[project], settings);
      await data.set(NAME, settings);
      return settings;
    },
    { durable: true },
  );
}

export const limitsOf = (settings: Settings): RunnerLimits => ({ ...DEFAULT_LIMITS, ...settings.limits });

/** The project's folders by name. Unless one was set, the default is the folder that is linked to the project. */
export function foldersOf(settings: Settings, links: Record<string, string>, project: string): Map<string, string> {
  const linked = Object.keys(links).findLast((path) => links[path] === project);
  return new Map([
    ...(linked ? [[DEFAULT_FOLDER, linked] as const] : []),
    ...Object.entries(settings.projects[project]?.folders ?? {}),
  ]);
}

/** Gives a project that has no folder the repository that the caller works in. */
export async function adoptFolder(session: Session, project: string): Promise<boolean> {
  const catalog = await session.catalog();
  const { links } = catalog;
  const known = foldersOf(await readSettings(session), links, project).get(DEFAULT_FOLDER);
  const here = session.services.folder?.();
  // A link names the git folder, and one that is kept apart does not say where its checkout is.
  if (known && !(known === here?.root && here.checkout)) return true;
  if (!here?.inRepository || (links[here.root] ?? project) !== project) return !!known;
  const folder = here.checkout ?? here.root;
  await updateSettings(session, project, (own) => {
    own.folders = { ...own.folders, [DEFAULT_FOLDER]: folder };
  });
  session.notify(
    "info",
    `This project's runs work in ${folder}.`,
    suggest("To change that", "runner.configure", { folder: null, project: findProject(catalog, project)?.name }),
  );
  return true;
}

export async function requireFolder(session: Session, project: string): Promise<void> {
  if (await adoptFolder(session, project)) return;
  fail(
    "NOT_CONFIGURED",
    "This project has no repository on this computer.",
    suggest("To name one", "runner.configure", { folder: null }),
  );
}
