import { asKey, fail, fromHex, hookPath, type Key, type Project, randomBytes, toHex } from "@openmates/sdk";
import { relayBase } from "@openmates/sdk/http/transport";
import type { ScheduleValue } from "../schedules/record.ts";
import type { ScheduleResult } from "../schedules/types.ts";
import { secretText } from "./signature.ts";

export type Hook = NonNullable<ScheduleValue["hook"]>;

export function newHook(project: Project): Hook {
  if (project.isEmbedded) {
    fail(
      "NOT_CONFIGURED",
      'A webhook needs a relay that its sender can reach. Start one with "openmates relay serve", then: openmates relay use URL',
    );
  }
  return { id: toHex(randomBytes(16)), seed: toHex(randomBytes(32)), secrets: {} };
}

export const hookUrl = (project: Project, { id }: Hook): string => relayBase(project.relay) + hookPath(project.id, id);

export function webhookOf(project: Project, hook: Hook, key: Key): ScheduleResult["webhook"] {
  const secret = secretText(key);
  const url = hookUrl(project, hook);
  const signature = `$(printf %s "$body" | openssl dgst -sha256 -hmac '${secret}' | sed 's/.* //')`;
  const post = `curl '${url.replaceAll("'", "%27")}' -H "X-Hub-Signature-256: sha256=${signature}" --data-raw "$body"`;
  return { url, secret, curl: `body="Hello at $(date)"; ${post}` };
}

/** Has the relay take deliveries, and seal them to the hook's key. */
export async function openHook(project: Project, { id, seed }: Hook): Promise<void> {
  const { wrapPublicKey } = await import("@openmates/crypto/wrap");
  const key = toHex(await wrapPublicKey(asKey(fromHex(seed))));
  await (await project.link()).transport.hooks(project.id, { action: "open", hook: id, key });
}

/** Also erases the deliveries that it holds. */
export async function closeHook(project: Project, { id }: Hook): Promise<void> {
  await (await project.link()).transport.hooks(project.id, { action: "close", hook: id });
}
