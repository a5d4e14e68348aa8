import { randomKey } from "@openmates/crypto";
import type { Hooks } from "../project/hooks.ts";
import type { Services } from "../project/services.ts";
import { Session } from "../project/session.ts";
import { followingKey } from "./follow-key.ts";

const HOOKS: Hooks = {
  founding: () => import("../account/founding.ts"),
  restoring: () => import("../account/restore.ts"),
  reconciling: () => import("../account/reconcile.ts"),
  pending: () => import("../upkeep/pending.ts"),
  joining: () => import("../joining/destination.ts"),
  moving: () => import("../repair/move-relay.ts"),
  repairing: () => import("../repair/adopt.ts"),
  raising: () => import("../repair/rules-version.ts"),
  expiring: () => import("../tasks/expire-trash.ts"),
  watching: () => import("../live/watch.ts"),
  waking: () => import("../push/wakes.ts"),
  offline: () => import("../writes/offline.ts"),
};

/** Starts a session as the device of the token, or else of the key store, which gets a seed if it has none. */
export async function startSession(services: Services): Promise<Session> {
  const seed = services.token
    ? (await import("../codes/code.ts")).seedOfToken(services.token)
    : ((await services.keyStore.load()) ?? (await services.keyStore.create(randomKey())));
  const mayChange = !services.token && services.keyStore.next;
  const session: Session = new Session(
    mayChange ? followingKey(services, seed, () => session.device) : services,
    seed,
    HOOKS,
  );
  return session;
}
