import { unwrapKey } from "@openmates/crypto/wrap";
import { type Key, labelled, type Replica } from "@openmates/sdk";
import { rosterOf } from "@openmates/sdk/tasks/people";
import { wrapKeyOf, wrapTo } from "@openmates/sdk/writes/key-changes";
import type { Hook } from "./address.ts";

// Whoever has a webhook's secret can start its runs, so it is not left under the keys that every member has.

const placeOf = (project: string, hook: Hook): Uint8Array => labelled("webhook secret", [project, hook.id]);

/** Wraps the secret to this account's devices, and to those of `others` that may still write. */
export async function withSecret(view: Replica, hook: Hook, secret: Key, others: string[]): Promise<Hook> {
  const secrets: Hook["secrets"] = {};
  for (const [account, { role, devices, phrase }] of Object.entries(await rosterOf(view))) {
    for (const device of devices) {
      if (role === "viewer" || device === phrase || (account !== view.account && !others.includes(device))) continue;
      const wrapped = await wrapTo(await wrapKeyOf({ replica: view }, device), placeOf(view.project, hook), secret);
      secrets[device] = Buffer.from(wrapped).toString("base64");
    }
  }
  return { ...hook, secrets };
}

/** Null on a device that it was not given to. */
export async function openSecret({ project, device }: Replica["owner"], hook: Hook): Promise<Key | null> {
  const wrapped = hook.secrets[device.id];
  return wrapped ? unwrapKey(device.wrapSeed(), placeOf(project, hook), Buffer.from(wrapped, "base64")) : null;
}
