import { ignoring } from "../util/ignoring.ts";
import { type Catalog, DEFAULT_PROJECT_NAME, findProject, type ProjectEntry, requireProject } from "./catalog.ts";
import type { Project } from "./project.ts";
import type { Session } from "./session.ts";

// Which project a call means. `name` is the one that the call or the configuration names, if either does.

function linkedProject({ services }: Session, { links }: Catalog): string | undefined {
  if (Object.keys(links).length === 0) return undefined;
  const linked = services.folder?.().lookup.find((path) => Object.hasOwn(links, path));
  return linked && links[linked];
}

export function selectProject(session: Session, catalog: Catalog, name?: string): ProjectEntry | undefined {
  const meansDefault = name?.toLowerCase() === DEFAULT_PROJECT_NAME && !catalog.defaultProject;
  if (name !== undefined) return meansDefault ? findProject(catalog, name) : requireProject(catalog, name);
  const id = linkedProject(session, catalog) ?? catalog.defaultProject;
  return id ? findProject(catalog, id) : undefined;
}

/** Whether a call gets the default project because nothing chooses one. */
export function fallsBack(session: Session, catalog: Catalog, name?: string): boolean {
  return name === undefined && !session.services.token && !linkedProject(session, catalog);
}

/** Remembers that this repository uses the default project, so that a later join leaves it alone. */
async function noteFallback(session: Session, { joinings = [], unlinkedUse }: Catalog): Promise<void> {
  if (session.actsOnlyWhenAsked) return;
  const here = session.services.folder?.();
  if (joinings.length > 0)
    session.notifyOnce("warning", "You are still waiting to be admitted, so this uses your own default project.");
  if (!here?.inRepository || !unlinkedUse || unlinkedUse.includes(here.root)) return;
  if (joinings.some(({ folder }) => folder?.root === here.root)) return;
  // Reading must still work with a full disk or a busy store.
  await session
    .updateCatalog((latest) => latest.unlinkedUse?.push(here.root))
    .catch(ignoring("STORAGE_ERROR", "LOCK_TIMEOUT"));
}

export async function openSelected(session: Session, name?: string): Promise<Project> {
  let catalog = await session.attendInPassing();
  if (catalog.accountLog && !(name === undefined ? selectProject(session, catalog) : findProject(catalog, name))) {
    // Another of the account's devices may have made it.
    await (await session.hooks.reconciling()).reconcileIfReachable(session);
    catalog = await session.catalog();
  }
  const entry = selectProject(session, catalog, name);
  if (fallsBack(session, catalog, name)) await noteFallback(session, catalog);
  if (entry) return session.openProject(catalog, entry);
  const { planProject } = await session.hooks.founding();
  const id = await session.updateCatalog((latest) => {
    const planned = selectProject(session, latest, name) ?? findProject(latest, DEFAULT_PROJECT_NAME);
    latest.defaultProject = (planned ?? planProject(session, latest, DEFAULT_PROJECT_NAME)).id;
    return latest.defaultProject;
  });
  return openSelected(session, id);
}
