import { isSame, newSecret } from "./secret.ts";

/** Long enough for a browser to start. */
const LIFE_MS = 60_000;

export interface TicketEvents {
  /** The ticket was used or has expired, so its file can be deleted. */
  onEnded(): void;
  /** A second page used the ticket, so one of the two is not the user's. */
  onContested(): void;
}

/**
 * Lets one browser in. A page makes its key from the ticket, a dot and random text of its own, and the first such key
 * to arrive is the only one that works. So the ticket is worth nothing once it is spent.
 */
export class Ticket {
  readonly text = newSecret();
  readonly #events: TicketEvents;
  #state: "new" | "ended" | { key: string } = "new";

  constructor(events: TicketEvents) {
    this.#events = events;
    setTimeout(() => this.#end("ended"), LIFE_MS).unref();
  }

  admits(key: string): boolean {
    const [ticket = "", own] = key.split(".");
    if (!own || !isSame(ticket, this.text)) return false;
    this.#end({ key });
    if (typeof this.#state === "string") return false;
    if (isSame(key, this.#state.key)) return true;
    this.#state = "ended";
    this.#events.onContested();
    return false;
  }

  #end(state: "ended" | { key: string }): void {
    if (this.#state !== "new") return;
    this.#state = state;
    this.#events.onEnded();
  }
}
