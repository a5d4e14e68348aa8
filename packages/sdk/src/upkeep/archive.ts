import { suggest } from "@openmates/protocol";
import { reconcileIfReachable } from "../account/reconcile.ts";
import { findProject, requireOwnAccount, requireProject } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { queued } from "../writes/outbox.ts";

/** Puts a project away, or brings it back. It needs no relay, and no place in the project. Returns its id. */
export async function setArchived(session: Session, name: string, archived: boolean): Promise<string> {
  requireOwnAccount(session);
  if (!findProject(await session.catalog(), name)) await reconcileIfReachable(session);
  const { id, hasDevices, isDefault } = await session.updateCatalog((catalog) => {
    const entry = requireProject({ ...catalog, accountLog: undefined }, name);
    Object.assign(entry, { archived: archived || undefined, archiveUntold: true });
    if (catalog.accountLog) catalog.reconcileAt = 0;
    // The app always names a project, and has no way to choose a default.
    const isDefault = !catalog.browser && catalog.defaultProject === entry.id;
    return { id: entry.id, hasDevices: !!catalog.accountLog, isDefault };
  });
  if (hasDevices) await session.background.inPassing("account", () => reconcileIfReachable(session));
  if (archived && isDefault) {
    // To choose one unasked could put private tasks before a team.
    const advice = suggest("To choose another", "projects.link", { name: null, default: true, project: undefined });
    session.notify("info", "That is your default project, so new tasks must now name theirs.", advice);
  }
  return id;
}

/** What `sync` goes through: the projects in use, and archived ones that still have writes to send. */
export async function projectsToSync(session: Session): Promise<Project[]> {
  const projects: Project[] = [];
  for (const project of await session.allProjects()) {
    const isDue =
      !project.entry.archived ||
      (await project.local.read(async (replica) => !(await queued.isEmpty(replica)) && !(await replica.shutOut())));
    if (isDue) projects.push(project);
  }
  return projects;
}
