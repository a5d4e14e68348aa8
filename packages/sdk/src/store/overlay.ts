import type { KeyRange, Transaction, Value } from "./store.ts";

type Base = Pick<Transaction, "getMany" | "range">;

/** Writes that are kept apart from what they cover. Null is a deletion, and undefined a key that was not written. */
interface Layer {
  getMany(keys: string[]): Promise<(Value | null | undefined)[]>;
  range(range: KeyRange): Promise<[string, Value | null][]>;
  write: Transaction["write"];
}

/** Writes to `top`, and reads through it to a transaction that it never changes. */
class Layered implements Transaction {
  readonly #top: Layer;
  readonly #base: Base;

  constructor(top: Layer, base: Base) {
    this.#top = top;
    this.#base = base;
  }

  async get(key: string): Promise<Value | undefined> {
    return (await this.getMany([key]))[0];
  }

  async getMany(keys: string[]): Promise<(Value | undefined)[]> {
    const written = await this.#top.getMany(keys);
    const rest = keys.filter((_, index) => written[index] === undefined);
    const covered = rest.length > 0 ? await this.#base.getMany(rest) : [];
    let next = 0;
    return written.map((value) => (value === undefined ? covered[next++] : (value ?? undefined)));
  }

  async range(range: KeyRange): Promise<[string, Value][]> {
    const merged = new Map<string, Value | null>([
      ...(await this.#base.range(range)),
      ...(await this.#top.range(range)),
    ]);
    const first = selectRange(merged, range);
    const found = first.filter((pair): pair is [string, Value] => pair[1] !== null);
    if (first.length !== range.limit || found.length === range.limit) return found;
    // Deletions took some of the places.
    return (await this.range({ ...range, limit: 4 * range.limit })).slice(0, range.limit);
  }

  write(batch: Iterable<[string, Value | null]>): Promise<void> {
    return this.#top.write(batch);
  }

  scrub(): void {
    // What it covers is still there.
  }
}

/** Holds writes in memory on top of a transaction that it only reads. */
export class Overlay extends Layered {
  readonly writes: Map<string, Value | null>;

  constructor(base: Base) {
    const writes = new Map<string, Value | null>();
    const top: Layer = {
      getMany: async (keys) => keys.map((key) => writes.get(key)),
      range: async (range) => selectRange(writes, range),
      async write(batch) {
        for (const [key, value] of batch) writes.set(key, value);
      },
    };
    super(top, base);
    this.writes = writes;
  }
}

/** Stored text is JSON, which this is not. */
const DELETED = "(deleted)";

/** As an `Overlay`, but its writes last: they are stored under `prefix`. */
export function storedOverlay(transaction: Transaction, prefix: string): Transaction {
  const read = <Stored>(value: Stored): Stored | null => (value === DELETED ? null : value);
  const top: Layer = {
    getMany: async (keys) => (await transaction.getMany(keys.map((key) => prefix + key))).map(read),
    async range(range) {
      const found = await transaction.range({ ...range, from: prefix + range.from, to: prefix + range.to });
      return found.map(([key, value]) => [key.slice(prefix.length), read(value)]);
    },
    write: (batch) => transaction.write(Array.from(batch, ([key, value]) => [prefix + key, value ?? DELETED])),
  };
  return new Layered(top, transaction);
}

export function selectRange<Item>(values: Map<string, Item>, { from, to, limit, reverse }: KeyRange): [string, Item][] {
  const found: [string, Item][] = [];
  values.forEach((value, key) => {
    if (key >= from && key < to) found.push([key, value]);
  });
  found.sort(([a], [b]) => (a < b === !reverse ? -1 : 1));
  return found.slice(0, limit);
}
