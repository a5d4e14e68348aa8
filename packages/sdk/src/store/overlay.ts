import type { KeyRange, Transaction, Value } from "./store.ts";

/** Holds writes in memory on top of a transaction that it only reads. */
export class Overlay implements Transaction {
  readonly writes = new Map<string, Value | null>();
  readonly #base: Pick<Transaction, "getMany" | "range">;

  constructor(base: Pick<Transaction, "getMany" | "range">) {
    this.#base = base;
  }

  async get(key: string): Promise<Value | undefined> {
    return (await this.getMany([key]))[0];
  }

  async getMany(keys: string[]): Promise<(Value | undefined)[]> {
    const stored = await this.#base.getMany(keys.filter((key) => !this.writes.has(key)));
    let next = 0;
    return keys.map((key) => (this.writes.has(key) ? (this.writes.get(key) ?? undefined) : stored[next++]));
  }

  async range(range: KeyRange): Promise<[string, Value][]> {
    const written = [...this.writes].filter(([key]) => key >= range.from && key < range.to);
    const limit = range.limit === undefined ? undefined : range.limit + written.length;
    const merged = new Map<string, Value | null>([...(await this.#base.range({ ...range, limit })), ...written]);
    return selectRange(merged, range);
  }

  async write(batch: Iterable<[string, Value | null]>): Promise<void> {
    for (const [key, value] of batch) this.writes.set(key, value);
  }

  scrub(): void {
    // Nothing here reaches a file.
  }
}

export function selectRange(
  values: Map<string, Value | null>,
  { from, to, limit, reverse }: KeyRange,
): [string, Value][] {
  const found = [...values].filter(
    (pair): pair is [string, Value] => pair[1] !== null && pair[0] >= from && pair[0] < to,
  );
  found.sort(([a], [b]) => (a < b === !reverse ? -1 : 1));
  return found.slice(0, limit);
}
