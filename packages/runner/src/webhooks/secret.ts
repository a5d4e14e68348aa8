import type { Key, Replica } from "@openmates/sdk";
import { rosterOf } from "@openmates/sdk/tasks/people";
import type { Hook } from "@openmates/sdk/webhooks/hook";
import { secretPlace } from "@openmates/sdk/webhooks/keys";
import { wrapKeyOf, wrapTo } from "@openmates/sdk/writes/key-changes";

// Whoever has a webhook's secret can start its runs, so it is not left under the keys that every member has.

export { openSecret } from "@openmates/sdk/webhooks/keys";

/** Wraps the secret to this account's devices, and to those of `others` that may still write. */
export async function withSecret(view: Replica, hook: Hook, secret: Key, others: string[]): Promise<Hook> {
  const secrets: Hook["secrets"] = {};
  for (const [account, { role, devices, phrase }] of Object.entries(await rosterOf(view))) {
    for (const device of devices) {
      if (role === "viewer" || device === phrase || (account !== view.account && !others.includes(device))) continue;
      const wrapped = await wrapTo(await wrapKeyOf({ replica: view }, device), secretPlace(view.project, hook), secret);
      secrets[device] = Buffer.from(wrapped).toString("base64");
    }
  }
  return { ...hook, secrets };
}
