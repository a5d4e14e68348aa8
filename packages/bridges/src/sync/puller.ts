// The half of a round that brings tickets in.
import type { ProjectView } from "@openmates/sdk";
import { isFault } from "../tracker/requests.ts";
import type { FullTicket, Ticket } from "../tracker/service.ts";
import { withLateEditors } from "./late-editors.ts";
import { isNewWork, type Pulled, pullInto, pullTicket, type ReadPoint, type Round, syncedTaskOf } from "./pull.ts";
import { readSynced } from "./state.ts";
import { concernsOneTicket } from "./tally.ts";

export function* batches<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Call it before asking the service for tickets. */
export async function readPoint(round: Round): Promise<ReadPoint> {
  const { project, adapter } = round;
  return { seq: (await project.readConfirmed((view) => view.head())).seq, time: adapter.now() };
}

/** Those of the listed tickets that have a task or are to get one, and may hold news. */
export function withNews(round: Round, tickets: Ticket[], { listed = false } = {}): Promise<Ticket[]> {
  const { project, adapter } = round;
  return project.readLocal(async (view) => {
    const found: Ticket[] = [];
    for (const ticket of tickets) {
      const state = (await syncedTaskOf(view, round, ticket))?.state;
      const isKnown =
        listed && adapter.missesComments && state?.settled && state.asOf === ticket.updatedAt && !state.gone;
      if (state ? !isKnown : await isNewWork(view, round, ticket)) found.push(ticket);
    }
    return found;
  });
}

export async function pullTickets(round: Round, tickets: Ticket[], reading: ReadPoint): Promise<void> {
  const { adapter } = round;
  const full: FullTicket[] = tickets.flatMap((ticket) =>
    ticket.archived ? { ...ticket, comments: [], writers: [], movers: [] } : [],
  );
  const live = tickets.filter(({ archived }) => !archived);
  // Where each ticket takes requests of its own, one that fails must not cost the others theirs.
  for (const group of batches(live, adapter.missesComments ? 1 : adapter.batch)) {
    await bisecting(round, group, async (some) => {
      full.push(...(await adapter.complete(some)));
    });
  }
  await bisecting(round, await withLateEditors(round, full, reading.time), (some) =>
    write(round, some, (view, ticket) => pullTicket(view, round, ticket, reading)),
  );
}

/** Reads tickets by their ids. `tasks` gives the task of any that may turn out to be gone. */
export async function pullByIds(round: Round, ids: string[], tasks = new Map<string, string>()): Promise<void> {
  const { adapter } = round;
  const named = ids.filter((id) => round.tally.isDue(id)).map((id) => ({ id, identifier: id }));
  for (const batch of batches(named, adapter.missesComments ? 1 : adapter.batch)) {
    const reading = await readPoint(round);
    await bisecting(round, batch, async (some) => {
      const tickets = await adapter.tickets(some.map(({ id }) => id));
      const relevant = await withNews(round, tickets);
      for (const ticket of tickets) if (!relevant.includes(ticket)) finish(round, ticket.id, { intents: [] });
      await pullTickets(round, relevant, reading);
      const gone = some.filter(({ id }) => !tickets.some((ticket) => ticket.id === id));
      await write(round, gone, async (view, { id }) => {
        const task = tasks.get(id);
        const synced = await (task ? readSynced(view, task) : syncedTaskOf(view, round, { id }));
        return synced ? pullInto(view, round, synced, undefined, reading) : { intents: [] };
      });
    });
  }
}

/** Works on tickets together and, if one of them is at fault, on each half, until that one stands alone. */
async function bisecting<Item extends Pick<Ticket, "id" | "identifier">>(
  round: Round,
  tickets: Item[],
  work: (some: Item[]) => Promise<void>,
) {
  if (tickets.length === 0) return;
  try {
    await work(tickets);
  } catch (error) {
    const [{ id, identifier }] = tickets as [Item];
    if (tickets.length === 1) {
      round.cards.add(id);
      return round.tally.failed(id, identifier, error);
    }
    if (!concernsOneTicket(error) || isFault(error, "down")) throw error;
    for (const half of batches(tickets, Math.ceil(tickets.length / 2))) await bisecting(round, half, work);
  }
}

async function write<Item extends { id: string }>(
  round: Round,
  tickets: Item[],
  pull: (view: ProjectView, ticket: Item) => Promise<Pulled>,
) {
  if (tickets.length === 0) return;
  const { project } = round;
  let outcomes: Pulled[] = [];
  const plan = async (view: ProjectView) => {
    outcomes = [];
    for (const ticket of tickets) outcomes.push(await pull(view, ticket));
    return outcomes.flatMap(({ intents }) => intents);
  };
  if (round.dryRun) await project.readLocal(plan);
  else await project.land(plan);
  for (const [index, { id }] of tickets.entries()) finish(round, id, outcomes[index] as Pulled);
}

function finish(round: Round, id: string, pulled: Pulled): void {
  round.tally.count("pulled", pulled);
  round.tally.succeeded(id);
  if (pulled.again) round.cards.add(id);
  else round.cards.delete(id);
}
