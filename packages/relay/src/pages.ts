import { type Entry, type Head, NO_HASH, type Page } from "@openmates/protocol";
import { type Caller, type Context, openLog } from "./access.ts";
import { readEntries } from "./store/entries.ts";
import { headOf, readHashes } from "./store/logs.ts";

/** Reads pages. Callers who want the same one at once, as a project's watchers do, share one reading. */
export class Pages {
  readonly #context: Context;
  readonly #reading = new Map<string, Promise<Entry[]>>();

  constructor(context: Context) {
    this.#context = context;
  }

  async read(caller: Caller, project: string, after: number): Promise<Page> {
    const { log, head } = await this.#readable(caller, project);
    if (head.seq <= after) return { head, entries: [] };
    const entries = await this.#entries(log, after, head.seq);
    // A deletion may have landed meanwhile. The head must reach it, or the part would seem withheld.
    const erased = entries.some(({ parts }) => parts.includes(null));
    return { head: erased ? (await this.#readable(caller, project)).head : head, entries };
  }

  async #readable(caller: Caller, project: string): Promise<{ log: number; head: Head }> {
    const [log, { until }] = await openLog(this.#context, caller, project);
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
