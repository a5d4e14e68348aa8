import type { Mailbox, Transport } from "@openmates/protocol";
import { notingOutage, recentOutage } from "../outages.ts";
import { type Code, ticketOf } from "./code.ts";

type Action = { action: "open"; seconds: number } | { action: "answer"; answer: string } | { action: "read" | "close" };

/** Calls a code's mailbox. This rides on other commands, so a relay that hangs is waited for once between them all. */
export async function callMail(
  transport: Transport,
  code: Pick<Code, "secret" | "log">,
  action: Action,
): Promise<Mailbox> {
  const outage = recentOutage(transport);
  if (outage) throw outage;
  return notingOutage(transport, () => transport.mail(code.log, { ...action, ticket: ticketOf(code) }));
}
