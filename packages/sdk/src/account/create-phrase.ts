import {
  either,
  fail,
  hasCode,
  isMainPhrase,
  OpenMatesError,
  retryWith,
  signRelease,
  suggest,
} from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import type { Session } from "../project/session.ts";
import { Device } from "../replica/device.ts";
import type { ProjectView } from "../replica/view.ts";
import { EMBEDDED } from "../transport/address.ts";
import { currentPhrases, ensureAccountLog, vouchFor } from "./account-log.ts";
import { newPhrase, phraseSeed } from "./phrase.ts";
import { reconcile } from "./reconcile.ts";

/** A recovery phrase that was just made. */
export interface NewPhrase {
  /** The 24 words. They are shown only this once. */
  phrase: string;
  /** It stands beside a main phrase that was lost, and any of the account's devices can remove it. */
  spare: boolean;
  /** Some data is only on this computer, so the phrase alone cannot bring it back. */
  needs_backup: boolean;
}

const SPARE_WARNING =
  "This is a spare. The lost phrase cannot be removed: whoever finds it has your account, and can open your backups.";

/** What removes the phrases that a new one replaces: any spare, and the main one if that is `old`. */
async function makeRoom(view: ProjectView, old: Device | undefined, lost: boolean): Promise<Intent[]> {
  const phrases = await currentPhrases(view);
  if (phrases.length === 0) return [];
  if (!old && !lost) {
    fail(
      "ALREADY_EXISTS",
      "You have a recovery phrase already.",
      either(
        retryWith("If it is lost", { lost: true }),
        retryWith("If you have it at hand, to replace it", { phrase: null }),
      ),
    );
  }
  if (old && !phrases.some(({ id }) => id === old.id)) fail("FORBIDDEN", "That is not this account's recovery phrase.");
  const removals = phrases.flatMap(({ id: device, proof }): Intent[] => {
    const release = old?.id === device ? signRelease(old.signer(), view.account) : undefined;
    return release || !isMainPhrase(proof)
      ? [{ type: "change", change: { type: "device.remove", device, release } }]
      : [];
  });
  return removals.length > 0 ? [...removals, { type: "epoch" }] : [];
}

/** Makes a phrase a device of the account and of each project. It is a spare if a main one stays. */
export async function createPhrase(
  session: Session,
  { phrase: current, lost = false }: { phrase?: string; lost?: boolean },
): Promise<NewPhrase> {
  const old = current === undefined ? undefined : new Device(phraseSeed(current));
  const log = await ensureAccountLog(session);
  // This also lists each removal so far, before the head that the phrase signs.
  await reconcile(session);
  // Nobody could remove a phrase that had landed and was never shown, so it is kept until a call returns it.
  const phrase = await session.updateCatalog((catalog) => {
    catalog.reconcileAt = 0;
    catalog.unshownPhrase ??= newPhrase();
    return catalog.unshownPhrase;
  });
  const forget = (): Promise<void> =>
    session.updateCatalog((catalog, transaction) => {
      delete catalog.unshownPhrase;
      // A new account's first phrase is the last step of its replacing the old one.
      if (!catalog.keyChange) delete catalog.replacement;
      transaction.scrub();
    });
  const made = new Device(phraseSeed(phrase));
  const [head, standing] = await log.local.read(
    async (view) => [await view.head(), await currentPhrases(view)] as const,
  );
  const spare = standing.some(({ id, proof }) => isMainPhrase(proof) && id !== old?.id && id !== made.id);
  const anchor = { log: log.id, ...head, spare: spare || undefined };
  const proof = await vouchFor(session, await made.prove((await session.catalog()).proof.first, anchor));
  try {
    await log.land(async (view): Promise<Intent[]> => {
      if ((await currentPhrases(view)).some(({ id }) => id === made.id)) return [];
      return [...(await makeRoom(view, old, lost)), { type: "device", proof }];
    });
  } catch (error) {
    if (hasCode(error, "ALREADY_EXISTS", "FORBIDDEN")) await forget();
    throw error;
  }
  await reconcile(session).catch((error) => {
    if (!(error instanceof OpenMatesError)) throw error;
    const advice = suggest("To try again", "sync");
    session.notify("warning", `The phrase has yet to reach your projects. ${error.message}`, advice);
  });
  await forget();
  if (spare) {
    const advice = either(
      suggest("If it turns up, end it with", "recovery.create", { phrase: null }),
      suggest("If someone else may have it", "account.replace"),
    );
    session.notify("warning", SPARE_WARNING, advice);
  }
  const { projects } = await session.catalog();
  return { phrase, spare, needs_backup: log.isEmbedded || projects.some(({ relay }) => relay.url === EMBEDDED) };
}
