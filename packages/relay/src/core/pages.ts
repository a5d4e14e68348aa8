import { type Entry, type Head, NO_HASH, type Page } from "@openmates/protocol";
import { readEntries } from "../store/entries.ts";
import { headOf, readHashes } from "../store/logs.ts";
import { openLog, type RelayContext, type Requester } from "./access.ts";

/** Reads pages. Callers who want the same one at once, as a project's watchers do, share one reading. */
export class Pages {
  readonly #context: RelayContext;
  readonly #reading = new Map<string, Promise<Entry[]>>();

  constructor(context: RelayContext) {
    this.#context = context;
  }

  async read(requester: Requester, project: string, after: number): Promise<Page> {
    const { log, head } = await this.#readable(requester, project);
    if (head.seq <= after) return { head, entries: [] };
    const entries = await this.#entries(log, after, head.seq);
    // A deletion may have landed meanwhile. The head must reach it, or the part would seem withheld.
    const erased = entries.some(({ parts }) => parts.includes(null));
    return { head: erased ? (await this.#readable(requester, project)).head : head, entries };
  }

  async #readable(requester: Requester, project: string): Promise<{ log: number; head: Head }> {
    const [log, { until }] = await openLog(this.#context, requester, project);
    if (until === null) return { log: log.id, head: headOf(log) };
    const hashes = await readHashes(this.#context.database, project, [until]);
    return { log: log.id, head: { seq: until, hash: hashes.get(until) ?? NO_HASH } };
  }

  #entries(log: number, after: number, upTo: number): Promise<Entry[]> {
    const key = `${log} ${after} ${upTo}`;
    let reading = this.#reading.get(key);
    if (!reading) {
      reading = readEntries(this.#context.database, log, after, upTo).finally(() => this.#reading.delete(key));
      this.#reading.set(key, reading);
    }
    return reading;
  }
}
