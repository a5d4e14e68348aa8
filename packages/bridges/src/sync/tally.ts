import { hasCode, type OpenMatesError, type Session, stillWaits } from "@openmates/sdk";
import { isFault } from "../tracker/requests.ts";
import type { Trouble } from "./settings.ts";

/** What a round changed on one side. */
export interface SyncCounts {
  /** How many tasks or cards it made. */
  created: number;
  /** How many it changed. */
  updated: number;
  /** How many comments it added. */
  comments: number;
}

/** What was done to one task or ticket. */
export interface Outcome {
  created?: boolean;
  updated?: boolean;
  comments?: number;
  /** It needs another turn: the reading was stale, another process has the ticket, or time ran out. */
  again?: boolean;
}

/** After this many tickets in a row, it is the service that is down. */
const MOST_OUTAGES = 3;
const RETRY_SECONDS = { first: 15, longest: 3600 };

/** What a round did, and which tickets gave trouble. */
export class Tally {
  readonly pulled: SyncCounts = { created: 0, updated: 0, comments: 0 };
  readonly pushed: SyncCounts = { created: 0, updated: 0, comments: 0 };
  readonly troubles: Record<string, Trouble>;
  readonly #session: Session;
  readonly #insists: boolean;
  readonly #failed = new Set<string>();
  #outages = 0;

  /** @param insists - Try each troubled ticket now, not only those whose turn it is. */
  constructor(session: Session, troubles: Record<string, Trouble>, insists: boolean) {
    this.#session = session;
    this.troubles = troubles;
    this.#insists = insists;
  }

  count(side: "pulled" | "pushed", { created, updated, comments = 0 }: Outcome): void {
    if (created || updated) this[side][created ? "created" : "updated"]++;
    this[side].comments += comments;
  }

  isDue(id: string): boolean {
    const waits = stillWaits(this.troubles[id]?.nextTry ?? 0, this.#session.now(), RETRY_SECONDS.longest);
    return !this.#failed.has(id) && (this.#insists || !waits);
  }

  succeeded(id: string): void {
    this.#outages = 0;
    delete this.troubles[id];
  }

  /** Notes an error that concerns one ticket, and throws any other. */
  failed(id: string, name: string, error: unknown): void {
    if (!concernsOneTicket(error)) throw error;
    const tries = (this.troubles[id]?.tries ?? 0) + 1;
    const pause = Math.min(RETRY_SECONDS.first * 2 ** (tries - 1), RETRY_SECONDS.longest);
    this.troubles[id] = { name, message: error.message, tries, nextTry: this.#session.now() + pause };
    this.#failed.add(id);
    // Tickets that fail every time say nothing of the service, and must not end each round before the others' turn.
    if (tries === 1 && isFault(error, "down", "crashed") && ++this.#outages === MOST_OUTAGES) throw error;
  }
}

export function concernsOneTicket(error: unknown): error is OpenMatesError {
  return (
    isFault(error, "down", "crashed", "forbidden") ||
    hasCode(error, "INVALID_INPUT", "INVALID_STATE", "LIMIT_EXCEEDED", "NOT_FOUND")
  );
}
