import { wrapPublicKey } from "@openmates/crypto/wrap";
import {
  deriveKey,
  fail,
  type Key,
  labelled,
  type Project,
  type ProjectView,
  rosterOf,
  suggest,
  toHex,
  unwrapOnDevice,
  wrapForDevice,
} from "@openmates/sdk";
import { fromBase64, toBase64 } from "../records/base64.ts";
import type { Hook } from "../records/schedule.ts";

const secretPlace = (project: string, hook: Hook): Uint8Array => labelled("webhook secret", [project, hook.id]);

/**
 * Wraps the secret to this account's devices, and to those of `others` that may still write. Whoever has it can start
 * the webhook's runs, so it is not left under the keys that every member has.
 */
export async function withSecret(view: ProjectView, hook: Hook, secret: Key, others: string[]): Promise<Hook> {
  const secrets: Hook["secrets"] = {};
  for (const [account, { role, devices, phrase }] of Object.entries(await rosterOf(view))) {
    for (const device of devices) {
      if (role === "viewer" || device === phrase || (account !== view.account && !others.includes(device))) continue;
      secrets[device] = toBase64(await wrapForDevice(view, device, secretPlace(view.project, hook), secret));
    }
  }
  return { ...hook, secrets };
}

/** Null on a device that it was not given to. */
export async function openSecret(view: ProjectView, hook: Hook): Promise<Key | null> {
  const wrapped = hook.secrets[view.device];
  if (!wrapped) return null;
  try {
    return await unwrapOnDevice(view, secretPlace(view.project, hook), fromBase64(wrapped));
  } catch {
    // Any member can write what is not base64.
    return null;
  }
}

/**
 * The private half of the key that the relay seals deliveries to. With the secret it is the receivers' alone. Without,
 * any member can work it out, which lets one who is no receiver change the key after a removal.
 */
export function deliverySeed(epochKey: Key, hook: Hook, secret: Key | null): Key {
  return deriveKey(epochKey, "delivery seed", hook.id, hook.seed, secret ? toHex(secret) : "");
}

/** Has the relay take a webhook's deliveries, and seal them to its key for the newest epoch. */
export async function openHook(project: Project, hook: Hook, secret?: Key): Promise<void> {
  const seed = await project.readConfirmed(async (view) => {
    const epochKey =
      (await view.epochKey((await view.currentEpoch()).epoch)) ??
      fail("FORBIDDEN", "This device was not given the project's newest key.", suggest("Run", "sync"));
    return deliverySeed(epochKey, hook, secret ?? (await openSecret(view, hook)));
  });
  const key = toHex(await wrapPublicKey(seed));
  await project.relayHooks({ action: "open", hook: hook.id, key });
}

/** Also erases the deliveries that it holds. */
export async function closeHook(project: Project, { id }: Hook): Promise<void> {
  await project.relayHooks({ action: "close", hook: id });
}
