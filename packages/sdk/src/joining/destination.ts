import { fail, retryWith } from "@openmates/protocol";
import { droppableDefault } from "../account/fetch-log.ts";
import { type Catalog, findProject, type Joining } from "../project/catalog.ts";
import type { Folder } from "../project/services.ts";
import type { Session } from "../project/session.ts";

// Joining a project must not change where someone's private work goes, and their team's work must not go astray.

/** Whether a join may link the repository: it has no link, and its commands have used no project that is still here. */
export function isUnclaimed({ links, defaultProject, unlinkedUse }: Catalog, folder: Folder): boolean {
  if (!folder.inRepository || folder.lookup.some((path) => Object.hasOwn(links, path))) return false;
  return !defaultProject || unlinkedUse?.includes(folder.root) === false;
}

/** Whether commands here that name no project will use the joined one, once this device is admitted. */
async function willTakeOver(session: Session, catalog: Catalog, joining: Joining): Promise<boolean> {
  if (joining.code.kind !== "invitation" || joining.keepsDefault) return false;
  const here = session.services.folder?.();
  if (here && here.root === joining.folder?.root && isUnclaimed(catalog, here)) return true;
  if (catalog.projects.length !== 1) return catalog.projects.length === 0;
  return session.platform.store.read(
    async (transaction) => !!(await droppableDefault(session, catalog, transaction, { unlessLinked: true })),
  );
}

/** Refuses new work that would go to the default project only because a join has not finished yet. */
export async function refuseWhileJoining(session: Session, catalog: Catalog): Promise<void> {
  for (const joining of catalog.joinings ?? []) {
    if (!(await willTakeOver(session, catalog, joining))) continue;
    const own = findProject(catalog, catalog.defaultProject ?? "")?.name ?? "default";
    fail(
      "INVALID_STATE",
      "Nothing was created: you are still waiting to be admitted to the project that commands here will use. " +
        "Try again once its owner has let you in.",
      retryWith("To use your own project instead", { project: own }),
    );
  }
}
