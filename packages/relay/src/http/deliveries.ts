import type { IncomingMessage } from "node:http";
import { DELIVERY_HEADERS, type Delivery, fail, HOOK_LIMITS } from "@openmates/protocol";
import type { Relay } from "../core/relay.ts";
import { readBody } from "./body.ts";
import { RateLimit } from "./rate-limit.ts";

function tooLarge(): never {
  return fail("LIMIT_EXCEEDED", `A delivery can be at most ${HOOK_LIMITS.bodyBytes / 1024} KiB.`);
}

/** Takes webhooks' deliveries. Their senders have no key here, so what they can cost is capped before a body is read. */
export function deliveryReceiver(
  relay: Relay,
): (incoming: IncomingMessage, project: string, id: string) => Promise<void> {
  const byHook = new RateLimit(2, 30);
  const byProject = new RateLimit(10, 100);
  return async (incoming, project, id) => {
    const requireRoom = (): void => {
      if (!byHook.allows(project + id) || !byProject.allows(project))
        fail("RATE_LIMITED", "Too many deliveries at once. Try again shortly.");
    };
    if (Number(incoming.headers["content-length"]) > HOOK_LIMITS.bodyBytes) tooLarge();
    const headers: Delivery["headers"] = {};
    for (const name of DELIVERY_HEADERS) headers[name] = incoming.headers[name] as string | undefined;
    if (!headers["webhook-signature"] && !headers["x-hub-signature-256"])
      fail("UNAUTHORIZED", "A delivery needs a Webhook-Signature or an X-Hub-Signature-256 header.");
    requireRoom();
    const hooks = await relay.hooks();
    const hook = await hooks.find(project, id);
    // Only a real address is charged, so that guesses cannot use up a project's share.
    requireRoom();
    byHook.spend(project + id);
    byProject.spend(project);
    await hooks.deliver(hook, { headers, body: (await readBody(incoming, HOOK_LIMITS.bodyBytes)) ?? tooLarge() });
  };
}
