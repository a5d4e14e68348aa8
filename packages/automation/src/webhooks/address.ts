import { fail, hookPath, type Key, type Project, randomBytes, relayBase, suggest, toHex } from "@openmates/sdk";
import type { Hook } from "../records/schedule.ts";
import type { ScheduleResult } from "../results/schedules.ts";
import { secretText } from "./signature.ts";

export const newSeed = (): string => toHex(randomBytes(32));

export function newHook(project: Project): Hook {
  if (project.isEmbedded) {
    const message = "A webhook needs a relay that its sender can reach. Start one, and then have the project use it.";
    fail("NOT_CONFIGURED", message, suggest("To start one", "relay.serve"));
  }
  return { id: toHex(randomBytes(16)), seed: newSeed(), secrets: {} };
}

export const hookUrl = (project: Project, { id }: Hook): string => relayBase(project.relay) + hookPath(project.id, id);

export function webhookOf(project: Project, hook: Hook, key: Key): ScheduleResult["webhook"] {
  const secret = secretText(key);
  const url = hookUrl(project, hook);
  const signature = `$(printf %s "$body" | openssl dgst -sha256 -hmac '${secret}' | sed 's/.* //')`;
  const post = `curl '${url.replaceAll("'", "%27")}' -H "X-Hub-Signature-256: sha256=${signature}" --data-raw "$body"`;
  return { url, secret, curl: `body="Hello at $(date)"; ${post}` };
}
