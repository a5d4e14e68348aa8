import { type Hook, type Key, type ProjectView, rosterOf, secretPlace, wrapKeyOf, wrapTo } from "@openmates/sdk";

// Whoever has a webhook's secret can start its runs, so it is not left under the keys that every member has.

export { openSecret } from "@openmates/sdk";

/** Wraps the secret to this account's devices, and to those of `others` that may still write. */
export async function withSecret(view: ProjectView, hook: Hook, secret: Key, others: string[]): Promise<Hook> {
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
