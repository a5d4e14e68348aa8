import { fail, type Head, type LogRow } from "@openmates/protocol";
import {
  accessTo,
  addProject,
  type Catalog,
  DEFAULT_PROJECT_NAME,
  findProject,
  ownerOfEntry,
  type ProjectEntry,
} from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { rulesOf } from "../repair/rules-version.ts";
import { StoredLog } from "../replica/log.ts";
import { Replica } from "../replica/replica.ts";
import { deleteRange, type Transaction, withPrefix } from "../store/store.ts";
import { pull } from "../sync/pull.ts";
import { numbered } from "../team/members.ts";
import { sharedName } from "../team/settings.ts";
import type { RelayAddress } from "../transport/address.ts";
import { queued } from "../writes/outbox.ts";

/** A log that is verified and stored, and waits to be listed in the catalog. */
export interface FetchedLog {
  id: string;
  slot: number;
  relay: RelayAddress;
  kind: LogRow["kind"];
  name: string;
}

export function dropReplica(transaction: Transaction, slot: number): Promise<void> {
  transaction.scrub();
  return deleteRange(transaction, withPrefix(new StoredLog(transaction, slot).prefix));
}

export async function requireExtends(view: Replica, head: Head): Promise<void> {
  if (await view.contains(head)) return;
  fail(
    "INTEGRITY_ERROR",
    "The relay shows an older or another history than the one that this device was told to expect.",
  );
}

/** Fetches a log that this device has been told of. Nothing is kept unless it extends `head` and passes `check`. */
export async function fetchLog(
  session: Session,
  { id, relay, head }: { id: string; relay: RelayAddress; head: Head },
  check?: (view: Replica) => Promise<void>,
): Promise<FetchedLog> {
  const catalog = await session.catalog();
  const known = findProject(catalog, id);
  const slot = known?.slot ?? (await session.updateCatalog((latest) => ++latest.slotsUsed));
  const access = accessTo(session, catalog, { id, slot });
  const progress = (done: number, total: number): void => session.progress("Fetching the project", done, total);
  try {
    await pull({ project: id, access, transport: await session.transport(relay), progress });
    return await access.read(async (view) => {
      await requireExtends(view, head);
      await check?.(view);
      return { id, slot, relay, kind: (await view.state()).kind, name: (await sharedName(view)) ?? "project" };
    });
  } catch (error) {
    if (!known) await session.platform.store.write((transaction) => dropReplica(transaction, slot));
    throw error;
  }
}

export function freeProjectName(catalog: Catalog, wanted: string): string {
  return numbered(wanted, (name) => !!findProject(catalog, name));
}

/** Lists a fetched project under a free name, unless another process was first or it was here before. */
export async function listProject(
  catalog: Catalog,
  transaction: Transaction,
  { id, slot, relay, kind, name }: FetchedLog,
): Promise<ProjectEntry> {
  if (kind !== "project") fail("INVALID_INPUT", "That log is not a project.");
  const known = findProject(catalog, id);
  if (!known) return addProject(catalog, { id, relay, name: freeProjectName(catalog, name), sharedName: name }, slot);
  if (known.slot !== slot) await dropReplica(transaction, slot);
  return Object.assign(known, { relay, account: undefined });
}

/** The default project that some first command founded, if nothing was ever put in it. */
export async function droppableDefault(
  session: Session,
  catalog: Catalog,
  transaction: Transaction,
  { unlessLinked }: { unlessLinked?: boolean },
): Promise<ProjectEntry | undefined> {
  const entry = catalog.projects.find(({ id }) => id === catalog.defaultProject);
  if (entry?.name !== DEFAULT_PROJECT_NAME || entry.founding || catalog.accountLog || catalog.invitations?.length)
    return undefined;
  if (unlessLinked && Object.values(catalog.links).includes(entry.id)) return undefined;
  return (await isUntouched(new Replica(transaction, ownerOfEntry(session, catalog, entry)))) ? entry : undefined;
}

/** @param options.replacement - Lists a project that takes its place, and its folders. */
export async function dropEmptyDefault(
  session: Session,
  options: { unlessLinked?: boolean; replacement?(catalog: Catalog): ProjectEntry } = {},
): Promise<void> {
  await session.updateCatalog(async (catalog, transaction) => {
    const entry = await droppableDefault(session, catalog, transaction, options);
    if (!entry) return;
    // A write can be in the relay and not yet in the replica.
    const { seq } = await new StoredLog(transaction, entry.slot).head();
    const page = await (await session.transport(entry.relay)).pull(entry.id, seq).catch(() => undefined);
    if (page?.head.seq !== seq) return;
    catalog.projects = catalog.projects.filter((other) => other !== entry);
    const replacement = options.replacement?.(catalog).id;
    catalog.defaultProject = replacement ?? null;
    for (const [folder, id] of Object.entries(catalog.links)) {
      if (id !== entry.id) continue;
      if (replacement) catalog.links[folder] = replacement;
      else delete catalog.links[folder];
    }
    await dropReplica(transaction, entry.slot);
  });
}

export async function isUntouched(view: Replica): Promise<boolean> {
  // The first commit, any raise of the rules, and the commit with the key and the names.
  const founding = (await rulesOf(view)) > 1 ? 3 : 2;
  return (await view.head()).seq <= founding && (await queued.isEmpty(view));
}
