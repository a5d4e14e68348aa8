import { deriveKey, type Key, labelled, toHex } from "@openmates/crypto";
import { unwrapKey, wrapPublicKey } from "@openmates/crypto/wrap";
import { fail } from "@openmates/protocol";
import { base64 } from "@scure/base";
import type { Project } from "../project/project.ts";
import type { Replica } from "../replica/replica.ts";
import type { Hook } from "./hook.ts";

export const secretPlace = (project: string, hook: Hook): Uint8Array => labelled("webhook secret", [project, hook.id]);

/** Null on a device that it was not given to. */
export async function openSecret({ project, device }: Replica["owner"], hook: Hook): Promise<Key | null> {
  const wrapped = hook.secrets[device.id];
  if (!wrapped) return null;
  try {
    return await unwrapKey(device.wrapSeed(), secretPlace(project, hook), base64.decode(wrapped));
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
  const epochKey =
    (await project.readConfirmed(async (view) => view.epochKey((await view.currentEpoch()).epoch))) ??
    fail("FORBIDDEN", "This device was not given the project's newest key. Run: openmates sync");
  const seed = deliverySeed(epochKey, hook, secret ?? (await openSecret(project.owner, hook)));
  const key = toHex(await wrapPublicKey(seed));
  await project.relayHooks({ action: "open", hook: hook.id, key });
}

/** Also erases the deliveries that it holds. */
export async function closeHook(project: Project, { id }: Hook): Promise<void> {
  await project.relayHooks({ action: "close", hook: id });
}
