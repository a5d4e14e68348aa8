import { accessSync, constants, existsSync, mkdirSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { isInside, realPaths } from "@openmates/agents/sandbox";
import { computerOf, homeOf } from "@openmates/agents/system";
import { trustedBrowsers } from "@openmates/automation/computer/description";
import {
  DEFAULT_FOLDER,
  foldersOf,
  limitsOf,
  type ProjectSettings,
  type Settings,
  updateSettings,
} from "@openmates/automation/computer/settings";
import { deviceNamer } from "@openmates/automation/devices/names";
import { trustBrowser } from "@openmates/automation/devices/trust-browser";
import { NAME_PATTERN } from "@openmates/automation/records/run-schema";
import type { RunnerLimits, RunnerSettings } from "@openmates/automation/types";
import {
  type Advice,
  type Computer,
  type Context,
  fail,
  memberNames,
  type NextStep,
  type Project,
  resolveMember,
  retryWith,
  suggest,
} from "@openmates/sdk";
import { isGitFolder, liesInGitFolder } from "../git/layout.ts";
import { computerName } from "./name.ts";
import { parseQuietHours } from "./quiet-hours.ts";

/** The result of showing or changing how this computer runs a project's tasks. */
export interface RunnerSettingsResult {
  /** The settings as they are now. */
  settings: RunnerSettings;
}

/** The result of showing or changing this computer's limits. */
export interface RunnerLimitsResult {
  /** The limits as they are now. */
  limits: RunnerLimits;
}

async function present(project: Project, all: Settings): Promise<RunnerSettingsResult> {
  const own = all.projects[project.id] ?? {};
  const { links } = await project.session.catalog();
  const named = async (accounts: string[] = []): Promise<string[]> => [
    ...(await project.readLocal((view) => memberNames(view, accounts))).values(),
  ];
  const nameOf = await deviceNamer(project.session);
  const browsers = await project.readLocal(async (view) => {
    const names: string[] = [];
    for (const id of await trustedBrowsers(view))
      names.push(await nameOf(view, { id, account: (await view.ownerOfDevice(id)) as string }));
    return names;
  });
  return {
    settings: {
      name: computerName(all),
      notify: all.notify ?? null,
      folders: Object.fromEntries(foldersOf(all, links, project.id)),
      agent: own.agent ?? null,
      model: own.model ?? null,
      fallback_model: own.fallbackModel ?? null,
      check: own.check ?? null,
      setup: own.setup ?? null,
      base: own.base ?? null,
      allow: own.allow ?? [],
      readable: own.readable ?? [],
      worktrees: own.worktrees ?? null,
      preview: own.preview ?? null,
      reach: own.reach ?? [],
      merge_method: own.mergeMethod ?? null,
      delete_branch: own.deleteBranch ?? false,
      publish: own.publish ?? false,
      reports: own.reports ?? true,
      link_commits: own.linkCommits ?? true,
      trusted: {
        all: own.trust?.all ?? false,
        members: await named(own.trust?.members),
        origins: own.trust?.origins ?? [],
        mergers: await named(own.trust?.mergers),
        forge_users: own.trust?.forgeUsers ?? [],
        browsers,
      },
    },
  };
}

const clears = (text: unknown): boolean => text === "" || text === "none";

/** Takes `NAME=PATH`, or a path for the default folder. The path is undefined for `NAME=none`. */
function parseFolder(typed: string, cwd: string): [name: string, path: string | undefined] {
  const [, name = DEFAULT_FOLDER, given = typed] = /^([A-Za-z0-9][\w.-]{0,99})=(.*)$/s.exec(typed) ?? [];
  if (clears(given)) return [name, undefined];
  const path = resolve(cwd, given);
  if (!existsSync(resolve(path, ".git")) && !isGitFolder(path))
    fail("INVALID_INPUT", `${path} is not the top folder of a git repository.`);
  return [name, realpathSync(path)];
}

/** No shell expands a `~` that is quoted, or that comes from a program. */
const pathOf = (typed: string, { cwd, env }: Computer): string =>
  resolve(
    cwd,
    typed.replace(/^~(?=$|\/)/, () => homeOf(env)),
  );

function parseReadable(typed: string, computer: Computer): string {
  const path = pathOf(typed, computer);
  return existsSync(path) ? path : fail("INVALID_INPUT", `${path} does not exist.`);
}

/** Makes the folder, so that one which cannot be used is refused now and not by the next run. */
function parseWorktrees(typed: string, computer: Computer): string {
  const path = pathOf(typed, computer);
  const refuse = (cause: string): never =>
    fail("INVALID_INPUT", `${path} cannot hold worktrees. ${cause}`, { field: "worktrees" });
  const names = [path, ...realPaths([path])];
  if (names.some(liesInGitFolder)) refuse("It is in a git folder, which no run may write.");
  if (names.some((name) => isInside(name, computer.stateDir, ...realPaths([computer.stateDir]))))
    refuse("It is in the state folder, which no run may read.");
  try {
    mkdirSync(path, { recursive: true });
    accessSync(path, constants.W_OK);
  } catch (error) {
    refuse((error as Error).message);
  }
  return realpathSync.native(path);
}

function parsePort(typed: string | number): number {
  const port = /^\d+$/.test(String(typed).trim()) ? Number(typed) : 0;
  return port >= 1 && port <= 65_535
    ? port
    : fail("INVALID_INPUT", `"${typed}" is not a port. Give a number from 1 to 65535.`, { field: "reach" });
}

type Changes = Omit<ProjectSettings, "folders" | "trust" | "reach" | "mergeMethod"> &
  Pick<Settings, "name" | "notify"> & {
    folder?: string[];
    reach?: (string | number)[];
    mergeMethod?: ProjectSettings["mergeMethod"] | "none";
  };

export async function configure(
  { name, notify, folder = [], allow, readable, reach, ...rest }: Changes,
  context: Context,
): Promise<RunnerSettingsResult> {
  const project = await context.project();
  const computer = computerOf(context.session);
  const folders = folder.map((typed) => parseFolder(typed, computer.cwd));
  const paths = readable?.filter((typed) => !clears(typed)).map((typed) => parseReadable(typed, computer));
  for (const word of [rest.model, rest.fallbackModel, rest.base]) {
    if (word && !NAME_PATTERN.test(word)) fail("USAGE", `"${word}" is not the name of a model or a branch.`);
  }
  const ports = reach && [...new Set(reach.filter((typed) => !clears(typed)).map(parsePort))];
  if (rest.worktrees && !clears(rest.worktrees)) rest.worktrees = parseWorktrees(rest.worktrees, computer);
  const apply = (target: object, changes: object): void => {
    for (const [key, value] of Object.entries(changes))
      if (value !== undefined && key !== "project") Object.assign(target, { [key]: clears(value) ? undefined : value });
  };
  const settings = await updateSettings(context.session, project.id, (own, all) => {
    apply(all, { name, notify });
    apply(own, { ...rest, allow: allow?.filter((command) => !clears(command)), readable: paths, reach: ports });
    own.folders = { ...own.folders, ...(Object.fromEntries(folders) as Record<string, string>) };
  });
  return present(project, JSON.parse(JSON.stringify(settings)));
}

type TrustChange = Partial<
  Record<"member" | "origin" | "forgeUser" | "device", string> & Record<"all" | "merge", boolean>
>;

export async function setTrust(
  { member, all, origin, merge, forgeUser, device }: TrustChange,
  trusted: boolean,
  context: Context,
): Promise<RunnerSettingsResult> {
  if (merge && (!member || all || origin || forgeUser))
    fail("USAGE", "merge takes one member, and neither all members nor an origin.", { field: "merge" });
  if (!member && !all && !origin && !forgeUser && !device)
    fail("USAGE", "Name a member, a device or an origin.", retryWith("For every member", { all: true }));
  const project = await context.project();
  const account =
    member &&
    ((await project.read((view) => resolveMember(view, member))) ??
      fail("NOT_FOUND", `"${member}" is not a member.`, suggest("See them with", "projects.members")));
  if (device) await trustBrowser(context.session, device, trusted);
  const changed = (items: string[] = [], item: string | undefined): string[] =>
    item ? [...items.filter((other) => other !== item), ...(trusted ? [item] : [])] : items;
  const settings = await updateSettings(context.session, project.id, (own) => {
    const before = all && !trusted ? {} : (own.trust ?? {});
    const undo = (input: NextStep["input"]): Advice => suggest("Undo that first", "runner.untrust", input);
    if (before.all && account && !trusted) fail("INVALID_STATE", "All members are trusted.", undo({ all: true }));
    if (merge && account && !trusted && before.members?.includes(account))
      fail("INVALID_STATE", "A trusted member may always merge.", undo({ member }));
    own.trust = {
      all: all ? trusted : before.all,
      members: changed(before.members, merge ? undefined : account),
      mergers: changed(before.mergers, merge || !trusted ? account : undefined),
      origins: changed(before.origins, origin),
      forgeUsers: changed(before.forgeUsers, forgeUser?.replace(/^@/, "").toLowerCase()),
    };
  });
  return present(project, settings);
}

type LimitChanges = Partial<Record<"runs" | "minutes" | "tokensPerDay" | "waitHours" | "chain", number>>;

export async function setLimits(
  { runs, minutes, tokensPerDay, waitHours, chain, quietHours }: LimitChanges & { quietHours?: string },
  context: Context,
): Promise<RunnerLimitsResult> {
  if ([minutes, waitHours].some((time) => time !== undefined && !(time > 0 && time <= 1e6)))
    fail("USAGE", "A time limit must be above 0 and at most 1,000,000.");
  const quiet_hours = quietHours === undefined ? undefined : parseQuietHours(quietHours);
  const given = { runs, minutes, tokens_per_day: tokensPerDay, wait_hours: waitHours, chain, quiet_hours };
  const changes = Object.entries(given).filter(([, value]) => value !== undefined);
  const settings = await updateSettings(context.session, (await context.project()).id, (_own, all) => {
    all.limits = { ...all.limits, ...Object.fromEntries(changes) };
  });
  return { limits: limitsOf(settings) };
}
