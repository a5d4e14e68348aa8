import { wrapPublicKey } from "@openmates/crypto/wrap";
import {
  currentKey,
  deriveKey,
  fail,
  type Key,
  keysOf,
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

/** These devices by their present ids. One that replaces its key keeps the secrets that it was given. */
export async function currentKeys(view: ProjectView, devices: string[]): Promise<string[]> {
  const keys: string[] = [];
  for (const device of devices) keys.push(await currentKey(view, device));
  return keys;
}

/**
 * Wraps the secret to this account's computers, and to those of `others` that may still write. Whoever has it can start
 * the webhook's runs, so it is not left under the keys that every member has.
 */
export async function withSecret(view: ProjectView, hook: Hook, secret: Key, others: string[]): Promise<Hook> {
  const secrets: Hook["secrets"] = {};
  const receivers = await currentKeys(view, others);
  for (const [account, { role, devices, phrase, browsers }] of Object.entries(await rosterOf(view))) {
    for (const device of devices) {
      if (browsers?.includes(device)) continue;
      if (role === "viewer" || device === phrase || (account !== view.account && !receivers.includes(device))) continue;
      secrets[device] = toBase64(await wrapForDevice(view, device, secretPlace(view.project, hook), secret));
    }
  }
  return { ...hook, secrets };
}

/** Null on a device that it was not given to. */
export async function openSecret(view: ProjectView, hook: Hook): Promise<Key | null> {
  const holder = (await keysOf(view, view.device)).findLast((device) => hook.secrets[device]);
  if (!holder) return null;
  try {
    return await unwrapOnDevice(
      view,
      secretPlace(view.project, hook),
      fromBase64(hook.secrets[holder] as string),
      holder,
    );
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
