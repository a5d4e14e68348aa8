import type { IncomingMessage } from "node:http";
import { DELIVERY_HEADERS, type Delivery, fail, HOOK_LIMITS, SIGNATURE_HEADERS } from "@openmates/protocol";
import type { Relay } from "../core/relay.ts";
import { readBody } from "./body.ts";
import { RateLimit } from "./rate-limit.ts";

function tooLarge(): never {
  return fail("LIMIT_EXCEEDED", `A delivery can be at most ${HOOK_LIMITS.bodyBytes / 1024} KiB.`);
}

interface Answer {
  status: 200 | 202;
  body: { status: "held" } | { challenge: string };
}

/** Slack sends nothing to an address until it has repeated a challenge. */
function challengeIn(body: Uint8Array): string | undefined {
  try {
    const { type, challenge } = JSON.parse(new TextDecoder().decode(body));
    return type === "url_verification" && typeof challenge === "string" ? challenge : undefined;
  } catch {
    // Its commands come as forms.
    return undefined;
  }
}

/** Takes webhooks' deliveries. Their senders have no key here, so what they can cost is capped before a body is read. */
export function deliveryReceiver(
  relay: Relay,
): (incoming: IncomingMessage, project: string, id: string) => Promise<Answer> {
  const byHook = new RateLimit(2, 30);
  const byProject = new RateLimit(10, 100);
  return async (incoming, project, id): Promise<Answer> => {
    const requireRoom = (): void => {
      if (!byHook.allows(project + id) || !byProject.allows(project))
        fail("RATE_LIMITED", "Too many deliveries at once. Try again shortly.");
    };
    if (Number(incoming.headers["content-length"]) > HOOK_LIMITS.bodyBytes) tooLarge();
    const headers: Delivery["headers"] = {};
    for (const name of [...SIGNATURE_HEADERS, ...DELIVERY_HEADERS])
      headers[name] = incoming.headers[name] as string | undefined;
    if (!SIGNATURE_HEADERS.some((name) => headers[name]))
      fail("UNAUTHORIZED", `A delivery needs a signature in one of these headers: ${SIGNATURE_HEADERS.join(", ")}.`);
    requireRoom();
    const hooks = await relay.hooks();
    const hook = await hooks.find(project, id);
    // Only a real address is charged, so that guesses cannot use up a project's share.
    requireRoom();
    byHook.spend(project + id);
    byProject.spend(project);
    const body = (await readBody(incoming, HOOK_LIMITS.bodyBytes)) ?? tooLarge();
    const challenge = headers["x-slack-signature"] && challengeIn(body);
    if (challenge) return { status: 200, body: { challenge } };
    await hooks.deliver(hook, { headers, body });
    // These ask for 200, and may count any other answer as a failure.
    const wants200 = headers["linear-signature"] || headers["x-slack-signature"] || headers["x-shopify-hmac-sha256"];
    return { status: wants200 ? 200 : 202, body: { status: "held" } };
  };
}
