import { accountId, fail, hasCode, rowKey } from "@openmates/protocol";
import { proofOf } from "../people/enrolment.ts";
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
import { Device, failAsOtherKey } from "../replica/device.ts";
import type { ProjectView } from "../replica/view.ts";
import { memoryStore } from "../store/memory.ts";
import type { Transaction } from "../store/store.ts";
import { pull } from "../sync/pull.ts";
import { EMBEDDED } from "../transport/address.ts";
import { isUntouched } from "./fetch-log.ts";

async function identityIn(view: ProjectView): Promise<Partial<Catalog>> {
  const account = await view.ownerOfDevice(view.device);
  return account ? { account, proof: await proofOf(view, view.device) } : {};
}

/** Adds the embedded relay's logs that `catalog` lacks, each under the name that is sealed in it. Returns the names. */
async function addEmbeddedProjects(session: Session, catalog: Catalog): Promise<string[]> {
  const relay = { url: EMBEDDED };
  const transport = await session.transport(relay);
  const added: string[] = [];
  const passOver = (id: string): void => {
    catalog.passedOver = [...(catalog.passedOver ?? []), id];
  };
  for (const id of (await transport.projects?.()) ?? []) {
    if (findProject(catalog, id) || catalog.passedOver?.includes(id)) continue;
    // The caller holds the real store's lock, so the log is read into a scratch one.
    const access = storeAccess(memoryStore(), ownerOfEntry(session, catalog, { id, slot: 0 }));
    const progress = (done: number, total: number): void => session.progress("Restoring", done, total);
    try {
      await pull({ project: id, access, transport, progress });
    } catch (error) {
      if (!hasCode(error, "PROJECT_NOT_FOUND", "FORBIDDEN")) throw error;
      passOver(id);
      continue;
    }
    // A blank catalog takes this device for its account's first, which it is not once its key has been replaced.
    if (catalog.slotsUsed === 0) Object.assign(catalog, await access.read(identityIn));
    const { kind, name, untouched } = await access.read(async (replica) => ({
      kind: (await replica.log.row(rowKey.log))?.kind,
      name: (await SETTINGS.read(replica, "project"))?.value.name,
      untouched: await isUntouched(replica),
    }));
    if (kind === "account" && !catalog.accountLog) {
      catalog.accountLog = { id, relay, name: "your account", slot: ++catalog.slotsUsed };
    } else if (kind === "account" || (untouched && name === DEFAULT_PROJECT_NAME)) {
      // An empty default project is dropped from the list when its user joins another.
      passOver(id);
    } else if (name !== undefined) {
      const free = findProject(catalog, name) ? `${name}-${id.slice(0, 8)}` : name;
      added.push(addProject(catalog, { id, relay, name: free }).name);
    }
  }
  if (added.includes(DEFAULT_PROJECT_NAME))
    catalog.defaultProject ??= findProject(catalog, DEFAULT_PROJECT_NAME)?.id ?? null;
  return added;
}

export async function listEmbeddedProjects(session: Session): Promise<void> {
  const added = await session.updateCatalog((catalog) => addEmbeddedProjects(session, catalog));
  if (added.length > 0)
    session.notify("info", `These projects were on this computer, and are listed again: ${added.join(", ")}.`);
}

/** Version 0.1.0 counted no revisions, but it gave each new project the next slot. */
function isNewer(one: Catalog, other: Catalog): boolean {
  return ((one.revision ?? 0) - (other.revision ?? 0) || one.slotsUsed - other.slotsUsed) > 0;
}

/** Makes the stored catalog and its backup the same again. Otherwise an older store would hide newer projects. */
export async function keepNewerCatalog(session: Session): Promise<void> {
  const { store, catalogBackup } = session.platform;
  const newerCopy = async (transaction: Transaction): Promise<Catalog | undefined> => {
    // In this order, since the store is updated first.
    const sealed = await catalogBackup?.loadCatalog();
    const { vault } = session.device;
    const copy = sealed && vault.opens(CATALOG_KEY, sealed) ? vault.open<Catalog>(CATALOG_KEY, sealed) : undefined;
    const stored = await vault.get<Catalog>(transaction, CATALOG_KEY).catch((error) => {
      if (copy?.keyReplaced && !session.device.carriedOver) failAsOtherKey();
      throw error;
    });
    return stored && copy && isNewer(copy, stored) ? copy : undefined;
  };
  const adopt = async (transaction: Transaction): Promise<boolean> => {
    const copy = await newerCopy(transaction);
    if (copy) await session.device.vault.put(transaction, CATALOG_KEY, copy);
    return !!copy;
  };
  if ((await store.read(newerCopy)) && (await store.write(adopt, { durable: true }))) {
    const cause = "This device's replica is older than the rest of its state folder";
    session.notify(
      "warning",
      `${cause}, so what it lacks is fetched again. Settings and queued writes are as it has them.`,
    );
  }
  await session.backUpCatalog();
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
