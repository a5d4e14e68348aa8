import type { ProjectView } from "@openmates/sdk";
import { isFault } from "../tracker/requests.ts";
import type { FullTicket, Ticket } from "../tracker/service.ts";
import { isNewWork, type Pulled, pullInto, pullTicket, type ReadPoint, type Round, syncedTaskOf } from "./pull.ts";
import { readSynced } from "./state.ts";
import { concernsOneTicket } from "./tally.ts";

export function* batches<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** The half of a round that brings tickets in. */
export class Puller {
  /** Tickets that are still to be read. */
  readonly waiting: Set<string>;
  readonly #round: Round;

  constructor(round: Round, waiting: string[]) {
    this.#round = round;
    this.waiting = new Set(waiting);
  }

  /** Call it before asking the service for tickets. */
  async reading(): Promise<ReadPoint> {
    const { project, adapter } = this.#round;
    return { seq: (await project.readConfirmed((view) => view.head())).seq, time: adapter.now() };
  }

  /** Those of the listed tickets that have a task or are to get one, and may hold news. */
  relevant(tickets: Ticket[], { listed = false } = {}): Promise<Ticket[]> {
    const { project, adapter } = this.#round;
    return project.readLocal(async (view) => {
      const found: Ticket[] = [];
      for (const ticket of tickets) {
        const state = (await syncedTaskOf(view, this.#round, ticket))?.state;
        const isKnown =
          listed && adapter.missesComments && state?.settled && state.asOf === ticket.updatedAt && !state.gone;
        if (state ? !isKnown : await isNewWork(view, this.#round, ticket)) found.push(ticket);
      }
      return found;
    });
  }

  async take(tickets: Ticket[], reading: ReadPoint): Promise<void> {
    const { adapter } = this.#round;
    const full: FullTicket[] = tickets.flatMap((ticket) =>
      ticket.archived ? { ...ticket, comments: [], writers: [], movers: [] } : [],
    );
    const live = tickets.filter(({ archived }) => !archived);
    // Where each ticket takes requests of its own, one that fails must not cost the others theirs.
    for (const group of batches(live, adapter.missesComments ? 1 : adapter.batch)) {
      await this.#bisecting(group, async (some) => {
        full.push(...(await adapter.complete(some)));
      });
    }
    await this.#bisecting(full, (some) =>
      this.#write(some, (view, ticket) => pullTicket(view, this.#round, ticket, reading)),
    );
  }

  /** Reads tickets by their ids. `tasks` gives the task of any that may turn out to be gone. */
  async fetch(ids: string[], tasks = new Map<string, string>()): Promise<void> {
    const { adapter } = this.#round;
    const named = ids.filter((id) => this.#round.tally.isDue(id)).map((id) => ({ id, identifier: id }));
    for (const batch of batches(named, adapter.missesComments ? 1 : adapter.batch)) {
      const reading = await this.reading();
      await this.#bisecting(batch, async (some) => {
        const tickets = await adapter.tickets(some.map(({ id }) => id));
        const relevant = await this.relevant(tickets);
        for (const ticket of tickets) if (!relevant.includes(ticket)) this.#finish(ticket.id, { intents: [] });
        await this.take(relevant, reading);
        const gone = some.filter(({ id }) => !tickets.some((ticket) => ticket.id === id));
        await this.#write(gone, async (view, { id }) => {
          const task = tasks.get(id);
          const synced = await (task ? readSynced(view, task) : syncedTaskOf(view, this.#round, { id }));
          return synced ? pullInto(view, this.#round, synced, undefined, reading) : { intents: [] };
        });
      });
    }
  }

  /** Works on tickets together and, if one of them is at fault, on each half, until that one stands alone. */
  async #bisecting<Item extends Pick<Ticket, "id" | "identifier">>(
    tickets: Item[],
    work: (some: Item[]) => Promise<void>,
  ) {
    if (tickets.length === 0) return;
    try {
      await work(tickets);
    } catch (error) {
      const [{ id, identifier }] = tickets as [Item];
      if (tickets.length === 1) {
        this.waiting.add(id);
        return this.#round.tally.failed(id, identifier, error);
      }
      if (!concernsOneTicket(error) || isFault(error, "down")) throw error;
      for (const half of batches(tickets, Math.ceil(tickets.length / 2))) await this.#bisecting(half, work);
    }
  }

  async #write<Item extends { id: string }>(
    tickets: Item[],
    pull: (view: ProjectView, ticket: Item) => Promise<Pulled>,
  ) {
    if (tickets.length === 0) return;
    const { project } = this.#round;
    let outcomes: Pulled[] = [];
    const plan = async (view: ProjectView) => {
      outcomes = [];
      for (const ticket of tickets) outcomes.push(await pull(view, ticket));
      return outcomes.flatMap(({ intents }) => intents);
    };
    if (this.#round.dryRun) await project.readLocal(plan);
    else await project.land(plan);
    for (const [index, { id }] of tickets.entries()) this.#finish(id, outcomes[index] as Pulled);
  }

  #finish(id: string, pulled: Pulled): void {
    this.#round.tally.count("pulled", pulled);
    this.#round.tally.succeeded(id);
    if (pulled.again) this.waiting.add(id);
    else this.waiting.delete(id);
  }
}
