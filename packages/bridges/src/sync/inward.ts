import type { ProjectView } from "@openmates/sdk";
import { readLinked } from "./link.ts";
import { isNewWork, linkedTo, type Pulled, type Pulling, pullCard, pullInto, type Reading } from "./pull.ts";
import { isFault } from "./requests.ts";
import type { Card, FullCard } from "./service.ts";
import { concernsOneCard, type Tally } from "./tally.ts";

export function* batches<Item>(items: Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** The half of a round that brings cards in. */
export class Inward {
  /** Cards that are still to be read. */
  readonly waiting: Set<string>;
  readonly #bridge: Pulling;
  readonly #tally: Tally;
  readonly #dryRun: boolean;

  constructor(bridge: Pulling, tally: Tally, waiting: string[], dryRun: boolean) {
    this.#bridge = bridge;
    this.#tally = tally;
    this.waiting = new Set(waiting);
    this.#dryRun = dryRun;
  }

  /** Call it before asking the service for cards. */
  async reading(): Promise<Reading> {
    const { project, adapter } = this.#bridge;
    return { seq: (await project.local.read(({ log }) => log.head())).seq, time: adapter.now() };
  }

  /** Those of the listed cards that have a task or are to get one, and may hold news. */
  relevant(cards: Card[], { listed = false } = {}): Promise<Card[]> {
    const { project, adapter } = this.#bridge;
    return project.readLocal(async (view) => {
      const found: Card[] = [];
      for (const card of cards) {
        const link = (await linkedTo(view, this.#bridge, card))?.link;
        const isKnown = listed && adapter.missesComments && link?.settled && link.asOf === card.updatedAt && !link.gone;
        if (link ? !isKnown : await isNewWork(view, this.#bridge, card)) found.push(card);
      }
      return found;
    });
  }

  async take(cards: Card[], reading: Reading): Promise<void> {
    const { adapter } = this.#bridge;
    const full: FullCard[] = cards.flatMap((card) =>
      card.archived ? { ...card, comments: [], writers: [], movers: [] } : [],
    );
    const live = cards.filter(({ archived }) => !archived);
    // Where each card takes requests of its own, one that fails must not cost the others theirs.
    for (const group of batches(live, adapter.missesComments ? 1 : adapter.batch)) {
      await this.#apart(group, async (some) => {
        full.push(...(await adapter.complete(some)));
      });
    }
    await this.#apart(full, (some) => this.#write(some, (view, card) => pullCard(view, this.#bridge, card, reading)));
  }

  /** Reads cards by their ids. `tasks` gives the task of any that may turn out to be gone. */
  async fetch(ids: string[], tasks = new Map<string, string>()): Promise<void> {
    const { adapter } = this.#bridge;
    const named = ids.filter((id) => this.#tally.isDue(id)).map((id) => ({ id, identifier: id }));
    for (const batch of batches(named, adapter.missesComments ? 1 : adapter.batch)) {
      const reading = await this.reading();
      await this.#apart(batch, async (some) => {
        const cards = await adapter.cards(some.map(({ id }) => id));
        const relevant = await this.relevant(cards);
        for (const card of cards) if (!relevant.includes(card)) this.#finish(card.id, { intents: [] });
        await this.take(relevant, reading);
        const gone = some.filter(({ id }) => !cards.some((card) => card.id === id));
        await this.#write(gone, async (view, { id }) => {
          const task = tasks.get(id);
          const linked = await (task ? readLinked(view, task) : linkedTo(view, this.#bridge, { id }));
          return linked ? pullInto(view, this.#bridge, linked, undefined, reading) : { intents: [] };
        });
      });
    }
  }

  /** Works on cards together and, if one of them is at fault, on each half, until that one stands alone. */
  async #apart<Item extends Pick<Card, "id" | "identifier">>(cards: Item[], work: (some: Item[]) => Promise<void>) {
    if (cards.length === 0) return;
    try {
      await work(cards);
    } catch (error) {
      const [{ id, identifier }] = cards as [Item];
      if (cards.length === 1) {
        this.waiting.add(id);
        return this.#tally.failed(id, identifier, error);
      }
      if (!concernsOneCard(error) || isFault(error, "down")) throw error;
      for (const half of batches(cards, Math.ceil(cards.length / 2))) await this.#apart(half, work);
    }
  }

  async #write<Item extends { id: string }>(cards: Item[], pull: (view: ProjectView, card: Item) => Promise<Pulled>) {
    if (cards.length === 0) return;
    const { project } = this.#bridge;
    let outcomes: Pulled[] = [];
    const plan = async (view: ProjectView) => {
      outcomes = [];
      for (const card of cards) outcomes.push(await pull(view, card));
      return outcomes.flatMap(({ intents }) => intents);
    };
    if (this.#dryRun) await project.readLocal(plan);
    else await project.land(plan);
    for (const [index, { id }] of cards.entries()) this.#finish(id, outcomes[index] as Pulled);
  }

  #finish(id: string, pulled: Pulled): void {
    this.#tally.count("pulled", pulled);
    this.#tally.succeeded(id);
    if (pulled.again) this.waiting.add(id);
    else this.waiting.delete(id);
  }
}
