import type { FullTicket } from "../tracker/service.ts";
import { digestOf } from "./fields.ts";
import { type Round, syncedTaskOf } from "./pull.ts";

/** Covers the requests between a ticket's reading and the time that is known for it. */
const MARGIN_MS = 60_000;

/**
 * A page's body is read after its last editor's name, in a first sync long after. So where a body is new, whoever has
 * edited the page since `readAt` counts among its writers. It takes one request for all.
 */
export async function withLateEditors(round: Round, tickets: FullTicket[], readAt: number): Promise<FullTicket[]> {
  const { project, adapter, settings } = round;
  if (settings.layout.description !== "none") return tickets;
  const hasNewBody = await project.readLocal(async (view) => {
    for (const ticket of tickets) {
      const digest = digestOf(ticket.fields.description);
      if (digest && digest !== (await syncedTaskOf(view, round, ticket))?.state.fields.description?.there) return true;
    }
    return false;
  });
  if (!hasNewBody) return tickets;
  const { tickets: edited } = await adapter.changes((readAt || adapter.now()) - MARGIN_MS);
  const editors = new Map(edited.map(({ id, editors }) => [id, editors]));
  return tickets.map((ticket) => ({ ...ticket, writers: [...ticket.writers, ...(editors.get(ticket.id) ?? [])] }));
}
