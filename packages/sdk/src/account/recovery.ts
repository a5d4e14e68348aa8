import type { Key } from "@openmates/crypto";
import { EMPTY_HEAD, fail, hasCode, OpenMatesError, signRelease } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { EMBEDDED, type RelayAddress } from "../services.ts";
import { Session } from "../session.ts";
import { memoryKeyStore, memoryStore } from "../store/memory.ts";
import type { Intent } from "../writes/intents.ts";
import { type AccountDevice, accountDevices, currentDevices, ensureAccountLog, thisDeviceName } from "./account-log.ts";
import { requireOwnAccount } from "./catalog.ts";
import { Device } from "./device.ts";
import { addNamedDevice, vouchFor } from "./devices.ts";
import { enterAccount, requireFreeToLogIn } from "./login.ts";
import { newPhrase, phraseSeed } from "./phrase.ts";
import { adoptProject, listings, reconcile } from "./reconcile.ts";
import { fetchLog, requireExtends } from "./take-on.ts";

/** What removes the account's phrase, if it has one. `old` must be that phrase. */
async function makeRoom(view: Replica, old: Device | undefined): Promise<Intent[]> {
  const standing = (await currentDevices(view)).find(({ recovery }) => recovery);
  if (!standing) return [];
  if (!old)
    fail("ALREADY_EXISTS", "You have a recovery phrase already. To change it, have it at hand and add --replace.");
  if (standing.id !== old.id) fail("FORBIDDEN", "That is not this account's recovery phrase.");
  const release = signRelease(old.signer(), view.account);
  return [{ type: "change", change: { type: "device.remove", device: old.id, release } }, { type: "epoch" }];
}

/** Makes the phrase a device of the account and of each project. */
export async function createPhrase(
  session: Session,
  replace?: string,
): Promise<{ phrase: string; needs_backup: boolean }> {
  const old = replace === undefined ? undefined : new Device(phraseSeed(replace));
  const log = await ensureAccountLog(session);
  await log.sync();
  // Nobody could remove a phrase that had landed and was never shown, so it is kept until a call returns it.
  const phrase = await session.updateCatalog((catalog) => {
    catalog.reconcileAt = 0;
    catalog.unshownPhrase ??= newPhrase();
    return catalog.unshownPhrase;
  });
  const forget = (): Promise<void> =>
    session.updateCatalog((catalog, transaction) => {
      delete catalog.unshownPhrase;
      transaction.scrub();
    });
  const made = new Device(phraseSeed(phrase));
  const anchor = { log: log.id, ...(await log.local.read((view) => view.log.head())) };
  const proof = await vouchFor(session, await made.prove((await session.catalog()).proof.first, anchor));
  try {
    await log.write({
      queue: false,
      async plan(view): Promise<Intent[]> {
        if ((await currentDevices(view)).some(({ id }) => id === made.id)) return [];
        return [...(await makeRoom(view, old)), { type: "device", proof }];
      },
      result: async () => {},
    });
  } catch (error) {
    if (hasCode(error, "ALREADY_EXISTS", "FORBIDDEN")) await forget();
    throw error;
  }
  await reconcile(session).catch((error) => {
    if (!(error instanceof OpenMatesError)) throw error;
    session.notify("warning", `The phrase has yet to reach your projects. ${error.message} Run: openmates sync`);
  });
  await forget();
  const { projects } = await session.catalog();
  return { phrase, needs_backup: log.isEmbedded || projects.some(({ relay }) => relay.url === EMBEDDED) };
}

/** Works as the phrase, keeping nothing. */
export async function asPhrase<T>(session: Session, seed: Key, work: (phrase: Session) => Promise<T>): Promise<T> {
  requireOwnAccount(session);
  const { connect, userName, now, onProgress } = session.services;
  const keyStore = memoryKeyStore();
  await keyStore.create(seed);
  const phrase = await Session.open({ store: memoryStore(), keyStore, connect, userName, now, onProgress });
  try {
    return await work(phrase);
  } finally {
    await phrase.close();
  }
}

/** The phrase's own entry in a log, if that log extends the head that the phrase signed. */
async function requireAnchored(view: Replica): Promise<AccountDevice> {
  const own = (await accountDevices(view)).find(({ id }) => id === view.owner.device.id);
  const anchor = own?.proof.recovery;
  if (!own || anchor?.log !== view.project)
    fail("INTEGRITY_ERROR", "The relay offers an account that this phrase never signed.");
  await requireExtends(view, anchor);
  if (own.removedAt !== null) fail("FORBIDDEN", "This recovery phrase has been replaced by a newer one.");
  return own;
}

async function adoptRestored(session: Session, ids: string[]): Promise<void> {
  const listed = await (await ensureAccountLog(session)).local.read(listings);
  for (const id of ids) await adoptProject(session, id, { head: EMPTY_HEAD, ...listed.get(id), url: EMBEDDED });
}

/**
 * Has the phrase add this device to its account and projects, and logs in.
 * @param restored - Projects that a backup has put on the embedded relay.
 */
export async function recover(
  session: Session,
  phrase: Session,
  relay: RelayAddress,
  { restored = [], deviceName = thisDeviceName(session) }: { restored?: string[]; deviceName?: string },
): Promise<void> {
  const id =
    (await (await phrase.transport(relay)).home()) ??
    fail("NOT_FOUND", "That relay knows no account with this recovery phrase. Check its address, or use a backup.");
  let own: AccountDevice | undefined;
  const { slot } = await fetchLog(phrase, { id, relay, head: EMPTY_HEAD }, async (view) => {
    own = await requireAnchored(view);
  });
  const { account, proof } = own as AccountDevice;
  // A second run reaches the projects that the first could not.
  if ((await session.catalog()).account !== account) await requireFreeToLogIn(session);
  await phrase.updateCatalog((catalog) =>
    Object.assign(catalog, { account, proof, accountLog: { id, slot, relay, name: "your account" } }),
  );

  const newcomer = await vouchFor(phrase, await session.device.prove(proof.first));
  const head = await (await ensureAccountLog(phrase)).write({
    queue: false,
    async plan(view) {
      const known = (await accountDevices(view)).find((device) => device.id === session.device.id);
      if (known?.removedAt)
        fail("FORBIDDEN", "This computer was removed from the account. Run openmates logout first.");
      return known ? [] : addNamedDevice(view, newcomer, deviceName);
    },
    result: (view) => view.log.head(),
  });
  await adoptRestored(phrase, restored);
  for (const { project, error } of await reconcile(phrase)) {
    session.notify("warning", `The project ${project} is not recovered. ${error.message} Run this again later.`);
  }
  const fetched = await fetchLog(session, { id, relay: (await phrase.openById(id)).relay, head });
  await enterAccount(session, fetched, { bring: () => adoptRestored(session, restored) });
}
