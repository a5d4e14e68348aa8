// A change of this device's key. The catalog says that one is under way, and any process may take it further.
import { randomKey } from "@openmates/crypto";
import { fail, OpenMatesError, suggest } from "@openmates/protocol";
import { ensureAccountLog, findAccountLog } from "../account/account-log.ts";
import { enrolKey } from "../account/enrol-key.ts";
import { adoptListed } from "../account/reconcile.ts";
import { retireKey } from "../account/retire-key.ts";
import { switchKey } from "../account/switch-key.ts";
import { withdraw } from "../joining/invitations.ts";
import { type Catalog, requireOwnAccount } from "../project/catalog.ts";
import type { KeyChange } from "../project/key-change.ts";
import type { Session } from "../project/session.ts";
import { Device } from "../replica/device.ts";
import type { NextSeed } from "../store/key-store.ts";

function nextSeed(session: Session): NextSeed {
  requireOwnAccount(session);
  return (
    session.platform.keyStore.next ?? fail("INVALID_STATE", "This device's key cannot be replaced. Use a computer.")
  );
}

/**
 * Makes the new key and notes the change, unless one is under way. No relay hears of it yet.
 * @param also - Alters the catalog in the same transaction.
 */
export async function beginKeyChange(
  session: Session,
  { purpose, spare }: Pick<KeyChange, "purpose" | "spare">,
  also?: (catalog: Catalog) => void,
): Promise<void> {
  const next = nextSeed(session);
  const { id } = session.device;
  await session.updateCatalog(async (catalog) => {
    // Another process may have begun, or even finished, the same.
    if (catalog.keyChange || session.device.id !== id) return;
    const seed = randomKey();
    await next.save(seed, { spare });
    catalog.keyChange = { purpose, spare, from: id, to: new Device(seed).id };
    also?.(catalog);
  });
}

/** Runs `job` on each log. One that fails does not keep the others from it. */
async function onEachLog<Entry extends { name: string }>(
  entries: Entry[],
  job: (entry: Entry) => Promise<void>,
): Promise<void> {
  let first: OpenMatesError | undefined;
  for (const entry of entries) {
    await job(entry).catch((error) => {
      if (!(error instanceof OpenMatesError)) throw error;
      first ??= new OpenMatesError(error.code, `${entry.name}: ${error.message}`, { next: error.next });
    });
  }
  if (first) throw first;
}

/** Brings the new key into each log, and the store under it. */
async function takeNewKey(session: Session, change: KeyChange): Promise<void> {
  const seed = await nextSeed(session).load();
  const next = seed && new Device(seed);
  if (next?.id !== change.to) {
    // The keychain has lost it, unless another process has finished meanwhile.
    return session.updateCatalog(async (catalog) => {
      if (catalog.keyChange?.to !== change.to || session.device.id !== change.from) return;
      const fresh = randomKey();
      await nextSeed(session).save(fresh, change);
      catalog.keyChange.to = new Device(fresh).id;
    });
  }
  const { projects, accountLog } = await session.catalog();
  const enrol = async ({ id }: { id: string }): Promise<void> => enrolKey(await session.openById(id), next, change);
  await onEachLog(projects, enrol);
  // Last, since the account's other devices copy what this log says to every project.
  await onEachLog(accountLog ? [accountLog] : [], enrol);
  // The old key is also in projects that other devices have made since this one last looked. The next round sees to them.
  if (accountLog) await adoptListed(await session.openById(accountLog.id));
  await switchKey(session, next, change);
}

/** Removes the old key from each log that still has it, and that this account is in. */
export async function retireFormerKeys(session: Session): Promise<void> {
  const retire = async ({ id }: { id: string }): Promise<void> => {
    const log = await session.openById(id);
    // One that the account has left waits for a new invitation.
    if (log.entry.formerKey && !(await log.local.read((view) => view.shutOut())))
      await retireKey(log, log.entry.formerKey);
  };
  const { projects, accountLog } = await session.catalog();
  await onEachLog(projects, retire);
  await onEachLog(accountLog ? [accountLog] : [], retire);
}

/** Takes the change that is under way to its end. False if it must wait for open codes, which name the old key. */
export async function finishKeyChange(session: Session): Promise<boolean> {
  for (;;) {
    const { keyChange: change, invitations, joinings } = await session.catalog();
    if (!change) return true;
    if (session.device.id === change.from) {
      if (invitations?.length || joinings?.length) return false;
      await takeNewKey(session, change);
      continue;
    }
    const whileCurrent = (work: (catalog: Catalog) => unknown): Promise<unknown> =>
      session.updateCatalog((catalog) => catalog.keyChange?.to === change.to && work(catalog));
    await whileCurrent(() => nextSeed(session).promote({ erase: change.purpose !== "copy" }));
    await retireFormerKeys(session);
    await whileCurrent((catalog) => {
      delete catalog.keyChange;
      // The account's log has yet to record the removals, and may list a project that was made meanwhile.
      if (catalog.accountLog) catalog.reconcileAt = 0;
    });
  }
}

/** Ends this computer's codes, for a change that the user has asked for and that should not wait. */
export async function endCodes(session: Session, { close = true } = {}): Promise<void> {
  const { invitations = [], joinings } = await session.catalog();
  if (joinings?.length)
    fail(
      "INVALID_STATE",
      "This computer waits to be admitted under its present key.",
      suggest("Once it is in", "sync"),
    );
  for (const invitation of invitations) await withdraw(session, invitation, { close });
  if (close && invitations.length > 0) session.notify("info", "The codes that this computer had made have ended.");
}

/** As `finishKeyChange`, with an error that says how things stand. */
export async function finishOrExplain(session: Session): Promise<void> {
  try {
    while (!(await finishKeyChange(session))) await endCodes(session);
  } catch (error) {
    if (!(error instanceof OpenMatesError)) throw error;
    fail(error.code, `${error.message} The change of key is not finished. Your next commands keep trying.`, {
      next: error.next,
    });
  }
}

/**
 * Gives this computer a new key.
 * @param options.copy - The state folder is a copy, and the old key stays in use on the original.
 */
export async function renewKey(session: Session, { copy = false }: { copy?: boolean }): Promise<void> {
  const purpose = copy ? "copy" : "renew";
  const { keyChange: pending, joinings } = await session.catalog();
  if (pending) await finishOrExplain(session);
  if (pending?.purpose === purpose) return;
  // Two devices need the account's log, to hear of each other's projects.
  const log = await (copy ? ensureAccountLog : findAccountLog)(session);
  await log?.sync();
  const reason = await log?.local.read((view) => view.shutOut());
  if (reason) fail("FORBIDDEN", reason);
  // The original goes on with the codes that both copies hold.
  if (copy && joinings?.length) await session.updateCatalog((catalog) => delete catalog.joinings);
  await endCodes(session, { close: !copy });
  await beginKeyChange(session, { purpose, spare: true });
  await finishOrExplain(session);
}
