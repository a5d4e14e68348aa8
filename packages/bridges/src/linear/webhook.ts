import { once } from "node:events";
import { createServer } from "node:http";
import { LinearWebhookClient } from "@linear/sdk/webhooks";
import { UUID_PATTERN } from "@openmates/sdk";
import type { Webhook } from "../tracker/service.ts";

/**
 * The SDK checks each delivery's signature and age. A delivery only says which issue to read, so one that is repeated
 * or out of order does no harm. Returns how to stop listening.
 */
export async function serveWebhook(
  { host, port, secret }: Webhook,
  onTicket: (id: string) => void,
): Promise<() => Promise<void>> {
  const handler = new LinearWebhookClient(secret).createHandler();
  const announce = (id: unknown): void => {
    if (typeof id === "string" && UUID_PATTERN.test(id)) onTicket(id);
  };
  handler.on("Issue", ({ data }) => announce(data.id));
  handler.on("Comment", ({ data }) => announce(data.issueId));
  const server = createServer({ requestTimeout: 10_000, headersTimeout: 10_000 }, handler).listen(port, host);
  await once(server, "listening");
  return async () => {
    server.close().closeAllConnections();
    await once(server, "close");
  };
}
