import type { Key } from "@openmates/crypto";
import { EMPTY_HEAD, fail, suggest } from "@openmates/protocol";
import { findProject, requireOwnAccount } from "../project/catalog.ts";
import { Session } from "../project/session.ts";
import type { Replica } from "../replica/replica.ts";
import { memoryKeyStore, memoryStore } from "../store/memory.ts";
import { EMBEDDED, type RelayAddress } from "../transport/address.ts";
import { type AccountDevice, accountDevices, ensureAccountLog, thisDeviceName, vouchFor } from "./account-log.ts";
import { addNamedDevice } from "./devices.ts";
import { fetchLog, requireExtends } from "./fetch-log.ts";
import { enterAccount, requireFreeToLogIn } from "./login.ts";
import { adoptProject, listings, reconcile } from "./reconcile.ts";

/** Works as the phrase, keeping nothing. */
export async function asPhrase<T>(session: Session, seed: Key, work: (phrase: Session) => Promise<T>): Promise<T> {
  requireOwnAccount(session);
  const { connect, userName, now, onProgress } = session.platform;
  const phrase = new Session(
    { store: memoryStore(), keyStore: memoryKeyStore(seed), connect, userName, now, onProgress },
    seed,
    session.hooks,
  );
  try {
    return await work(phrase);
  } finally {
    await phrase.close();
  }
}

/** The phrase's own entry in a log, if that log extends the head that the phrase signed. */
async function requireAnchored(view: Replica): Promise<AccountDevice> {
  const own = (await accountDevices(view)).find(({ id }) => id === view.device);
  const anchor = own?.proof.recovery;
  if (!own || anchor?.log !== view.project)
    fail("INTEGRITY_ERROR", "The relay offers an account that this phrase never signed.");
  await requireExtends(view, anchor);
  if (own.removedAt !== null) fail("FORBIDDEN", "This recovery phrase has been replaced or removed.");
  return own;
}

async function adoptRestored(session: Session, restored: string[] | "listed"): Promise<void> {
  const listed = await (await ensureAccountLog(session)).local.read(listings);
  const ids = restored === "listed" ? [...listed].flatMap(([id, { url }]) => (url === EMBEDDED ? id : [])) : restored;
  for (const id of ids) await adoptProject(session, id, { head: EMPTY_HEAD, ...listed.get(id), url: EMBEDDED });
}

/** A replaced account's phrase still logs in, for a replacement that was cut short. That must not look like lost tasks. */
async function warnIfShutOut(session: Session): Promise<void> {
  const listed = [...(await (await ensureAccountLog(session)).local.read(listings))];
  const catalog = await session.catalog();
  if (listed.some(([id]) => findProject(catalog, id)) || listed.every(([, { url }]) => url === EMBEDDED)) return;
  const message = "None of this account's projects lets it in. If you have replaced it, use the new account's phrase.";
  session.notify("warning", message, suggest("Log out first", "logout"));
}

/**
 * Has the phrase add this device to its account and projects, and logs in.
 * @param restored - Projects that a backup has put on the embedded relay, or all that the account lists there.
 */
export async function recover(
  session: Session,
  phrase: Session,
  relay: RelayAddress,
  { restored = [], deviceName = thisDeviceName(session) }: { restored?: string[] | "listed"; deviceName?: string },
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
        fail("FORBIDDEN", "This computer was removed from the account.", suggest("Log out first", "logout"));
      return known ? [] : addNamedDevice(view, newcomer, deviceName);
    },
    result: (view) => view.head(),
  });
  await adoptRestored(phrase, restored);
  const stragglers = await reconcile(phrase);
  for (const { project, error } of stragglers) {
    session.notify("warning", `The project ${project} is not recovered. ${error.message} Run this again later.`, {
      next: error.next,
    });
  }
  const fetched = await fetchLog(session, { id, relay: (await phrase.openById(id)).relay, head });
  await enterAccount(session, fetched, { bring: () => adoptRestored(session, restored) });
  if (stragglers.length === 0) await warnIfShutOut(session);
}
