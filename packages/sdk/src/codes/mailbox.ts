import type { Mailbox, Transport } from "@openmates/protocol";
import { type Code, ticketOf } from "./code.ts";

type Action = { action: "open"; seconds: number } | { action: "answer"; answer: string } | { action: "read" | "close" };

/** Calls a code's mailbox. */
export function callMail(transport: Transport, code: Pick<Code, "secret" | "log">, action: Action): Promise<Mailbox> {
  return transport.mail(code.log, { ...action, ticket: ticketOf(code) });
}
