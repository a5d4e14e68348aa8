// Which of an account's projects a paired browser may enter. Whoever serves its page can read those.
import { fail, OpenMatesError, retryWith, suggest } from "@openmates/protocol";
import { currentDevices, findAccountLog } from "../account/account-log.ts";
import { requireDevice } from "../account/devices.ts";
import { thenReconcile } from "../account/reconcile.ts";
import { BROWSER_ACCESS } from "../people/records.ts";
import { isBrowser } from "../people/roster.ts";
import type { Invitation } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { appUrlOf, parseAppUrl } from "../team/app-url.ts";
import { requireSharedRelay } from "./invitations.ts";

const FEATURE = "A link for a browser";
const hostOf = (url: string): string => new URL(url).host;

async function openAll(session: Session, names: string[]): Promise<Project[]> {
  const projects = new Map<string, Project>();
  for (const name of names) {
    const project = await session.project(name);
    await project.catchUp();
    projects.set(project.id, project);
  }
  return [...projects.values()];
}

async function requireEnterable(project: Project): Promise<void> {
  const { name, entry } = project;
  requireSharedRelay(project.isEmbedded, `The project ${name}`);
  const reason = await project.local.read((view) => view.shutOut());
  if (reason) fail("FORBIDDEN", `${name}: ${reason}`);
  if (await project.local.read(isBrowser)) fail("FORBIDDEN", `This device has only a browser's powers in ${name}.`);
  if (entry.account)
    fail("INVALID_STATE", `${name} is not your account's yet.`, suggest("First run", "projects.handOver", { name }));
  await project.requireRules(2, FEATURE);
}

/** Any owner can set any address, so one project's setting never speaks for another project. */
async function firstWithOtherApp(projects: Project[], url: string | undefined): Promise<Project | undefined> {
  for (const project of projects) if (!url || (await project.local.read(appUrlOf)) !== url) return project;
}

export interface PairingChoice {
  projects?: string[];
  appUrl?: string;
  project?: string;
}

/** What a pairing link opens: the chosen projects, or else the current one. Undefined if there is to be no link. */
export async function planLink(log: Project, choice: PairingChoice): Promise<Invitation["access"]> {
  const { session } = log;
  const typed = choice.appUrl === undefined ? undefined : parseAppUrl(choice.appUrl);
  if (choice.projects?.length === 0) return undefined;
  const isAskedFor = !!typed || !!choice.projects;
  const current = session.selectProject(await session.catalog(), choice.project);
  const [first, ...others] = await openAll(session, choice.projects ?? (current ? [current.id] : []));
  const app_url = typed ?? (await first?.local.read(appUrlOf));
  if (!isAskedFor && !app_url) return undefined;
  if (!first) fail("USAGE", "Name the projects that the browser is to have.", { field: "projects" });
  if (!app_url) {
    const advice = suggest("An owner sets it with", "projects.settings", { appUrl: null, project: first.name });
    fail("NOT_CONFIGURED", `${first.name} has no address for the app.`, advice);
  }
  const stranger = !typed && (await firstWithOtherApp(others, app_url));
  if (stranger) {
    fail(
      "INVALID_INPUT",
      `${hostOf(app_url)} serves the app of ${first.name}, but not of ${stranger.name}, which it could then read.`,
      retryWith("If you trust it with all of them", { appUrl: app_url }),
    );
  }
  try {
    for (const project of [first, ...others]) await requireEnterable(project);
    await log.requireRules(2, FEATURE);
  } catch (error) {
    // The plain code is still of use.
    if (isAskedFor || !(error instanceof OpenMatesError)) throw error;
    session.notify("info", `There is no link for a browser. ${error.message}`, { next: error.next });
    return undefined;
  }
  return { app_url, projects: [first, ...others].map(({ id }) => id) };
}

/** Lets a paired browser into more projects, and returns its id. */
export async function allowProjects(
  session: Session,
  typed: string,
  names: string[],
  confirm = false,
): Promise<string> {
  const log =
    (await findAccountLog(session)) ??
    fail("NOT_FOUND", "You have paired no browser.", suggest("To pair one", "devices.pair"));
  const {
    id,
    name,
    browser,
    projects: had = [],
    appUrl: app_url,
  } = requireDevice(await log.read(currentDevices), typed);
  if (!browser) fail("INVALID_INPUT", `${name} is no browser, so it has all your projects.`);
  const projects = await openAll(session, names);
  for (const project of projects) {
    await requireEnterable(project);
    const known = await project.local.read((view) => view.deviceState(id));
    if (known && (known.removedAt || known.account !== log.account))
      fail("ALREADY_EXISTS", `${name} is in ${project.name} under another account, or was removed from it.`);
  }
  const added = projects.filter((project) => !had.includes(project.id));
  const stranger = !confirm && (await firstWithOtherApp(added, app_url));
  if (stranger) {
    const host = app_url ? hostOf(app_url) : "an address that is not known";
    fail(
      "INVALID_INPUT",
      `${name} runs the app from ${host}, which is not the app of ${stranger.name}, and could then read it.`,
      retryWith("If you trust it with that", { confirm: true }),
    );
  }
  const [, stragglers] = await thenReconcile(session, () =>
    log.land(async (view) => {
      const latest = (await BROWSER_ACCESS.read(view, id))?.value.projects ?? [];
      const all = [...new Set([...latest, ...projects.map((project) => project.id)])];
      return all.length > latest.length ? [BROWSER_ACCESS.put(id, { app_url, projects: all })] : [];
    }),
  );
  const straggler = stragglers.find(({ project }) => projects.some(({ name }) => name === project));
  if (straggler) throw straggler.error;
  return id;
}
