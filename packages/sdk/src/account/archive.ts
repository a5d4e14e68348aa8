import { lazy } from "@openmates/protocol";
import * as z from "zod/mini";
import { requireProject } from "../project/catalog.ts";
import type { Project } from "../project/project.ts";
import { RecordType } from "../replica/records.ts";

/** In an account's log, by the project's id. It is apart from the listing, which older releases write whole. */
const ARCHIVE = new RecordType({
  kind: "archive",
  schema: lazy(() => z.object({ archived: z.boolean() })),
  believedFrom: "writers",
  goesWithTask: false,
});

/**
 * Tells the account's log what this device has archived or brought back, and takes over what the others have.
 * @param mayTell - False for a browser, whose own choices stay with it.
 */
export async function alignArchive(log: Project, mayTell: boolean): Promise<void> {
  const { session } = log;
  for (const { id, archived = false, archiveUntold, account } of (await session.catalog()).projects) {
    // A project from before a login is not the account's to hear of.
    if (account || (archiveUntold && !mayTell)) continue;
    if (archiveUntold) await log.land(async () => [ARCHIVE.put(id, { archived })]);
    const agreed = (await log.readConfirmed((view) => ARCHIVE.read(view, id)))?.value.archived;
    if (!archiveUntold && (agreed ?? false) === archived) continue;
    await session.updateCatalog((catalog) => {
      const entry = requireProject(catalog, id);
      // Another process may have changed it meanwhile.
      if (!!entry.archived !== archived || entry.archiveUntold !== archiveUntold) return;
      // The log of an account that has been replaced is new, and has yet to be told.
      if (agreed === undefined) entry.archiveUntold = true;
      else Object.assign(entry, { archived: agreed || undefined, archiveUntold: undefined });
    });
  }
}
