import { accountId, fail, hasCode, rowKey } from "@openmates/protocol";
import { SETTINGS } from "../people/records.ts";
import {
  addProject,
  CATALOG_KEY,
  type Catalog,
  DEFAULT_PROJECT_NAME,
  findProject,
  ownerOfEntry,
} from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { storeAccess } from "../replica/access.ts";
import { Device } from "../replica/device.ts";
import { memoryStore } from "../store/memory.ts";
import { pull } from "../sync/pull.ts";
import { EMBEDDED } from "../transport/address.ts";

/** Lists the embedded relay's projects in `catalog`, each under the name that is sealed in its log. */
async function addEmbeddedProjects(session: Session, catalog: Catalog): Promise<void> {
  const relay = { url: EMBEDDED };
  const transport = await session.transport(relay);
  for (const id of (await transport.projects?.()) ?? []) {
    // The caller holds the real store's lock, so the log is read into a scratch one.
    const access = storeAccess(memoryStore(), ownerOfEntry(session, catalog, { id, slot: 0 }));
    const progress = (done: number, total: number): void => session.progress("Restoring", done, total);
    try {
      await pull({ project: id, access, transport, progress });
    } catch (error) {
      if (hasCode(error, "PROJECT_NOT_FOUND")) continue;
      throw error;
    }
    const [state, settings] = await access.read(
      async (replica) => [await replica.log.row(rowKey.log), await SETTINGS.read(replica, "project")] as const,
    );
    const name = settings?.value.name;
    if (state?.kind !== "project" || name === undefined) continue;
    addProject(catalog, { id, relay, name: findProject(catalog, name) ? `${name}-${id.slice(0, 8)}` : name });
  }
  catalog.defaultProject = findProject(catalog, DEFAULT_PROJECT_NAME)?.id ?? null;
}

async function blankCatalog({ device, services }: Session): Promise<Catalog> {
  return {
    account: accountId(device.id),
    proof: await device.prove(),
    userName: services.userName(),
    relay: { url: EMBEDDED },
    projects: [],
    slotsUsed: 0,
    defaultProject: null,
    links: {},
    unlinkedUse: [],
  };
}

/** The catalog of a device whose store is empty: what it had before the store was lost, or else a new account's. */
export async function restoreCatalog(session: Session): Promise<Catalog> {
  const { catalogBackup, keyStore, token } = session.platform;
  const seed = token ? null : await keyStore.load();
  // A process that outlives a logout must not leave the next identity a catalog that it cannot open.
  if (!token && (!seed || new Device(seed).id !== session.device.id)) {
    fail("KEYSTORE_UNAVAILABLE", "This computer has logged out since this program started. Start it again.");
  }
  const copy = await catalogBackup?.loadCatalog();
  const catalog = copy ? session.device.vault.open<Catalog>(CATALOG_KEY, copy) : await blankCatalog(session);
  if (!copy && catalogBackup?.hasEmbeddedRelay()) await addEmbeddedProjects(session, catalog);
  if (catalog.projects.some(({ founding }) => !founding)) {
    session.notify(
      "warning",
      "This device's replica was missing, so its projects are fetched again from their relays. " +
        "Any writes that were still queued are lost.",
    );
  }
  return catalog;
}
