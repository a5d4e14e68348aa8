import { bisect, type KeyRange, selectRange, type Value } from "@openmates/sdk/platform";
import type { Database } from "./database.ts";

/** Neighbouring keys with their values. It is stored under the lowest key that it may hold. */
type Bundle = Map<string, Value>;

/** Chromium moves a record of over 64 KiB to a file of its own, which is slow. */
const BUNDLE_BYTES = 40_000;
const MOST_REMEMBERED = 2000;
/** The key of a record that every save changes, in any tab. It is a number, so that no bundle has the same key. */
const STAMP = 0;

/** Cuts a bundle that has grown too large into even ones. The first keeps its name. */
function divided(name: string, whole: Bundle): Map<string, Bundle> {
  const sizeOf = ([key, value]: [string, Value]): number => key.length + value.length;
  const total = [...whole].reduce((sum, pair) => sum + sizeOf(pair), 0);
  if (total <= BUNDLE_BYTES) return new Map([[name, whole]]);
  const target = total / Math.ceil(total / BUNDLE_BYTES);
  let piece: Bundle = new Map();
  const pieces = new Map([[name, piece]]);
  let size = 0;
  for (const pair of selectRange(whole, { from: name, to: "\uffff" })) {
    if (size > 0 && size + sizeOf(pair) / 2 > target) {
      piece = new Map();
      pieces.set(pair[0], piece);
      size = 0;
    }
    piece.set(...pair);
    size += sizeOf(pair);
  }
  return pieces;
}

/**
 * The replica's values as of one save, many to a record, because IndexedDB takes about as long over a small record as
 * over a large one. The caller's locks must keep other saves out while it is in use.
 */
export class Bundles {
  readonly #database: Database;
  readonly #remembered = new Map<string, Bundle>();
  #stamp: string | undefined;
  /** In order, from the empty name on. */
  #names: string[];

  private constructor(database: Database, stamp: string | undefined, names: string[]) {
    this.#database = database;
    this.#stamp = stamp;
    this.#names = names;
  }

  /** Returns `earlier`, which remembers what it has read, unless another tab has saved since. */
  static async current(database: Database, earlier: Bundles | undefined): Promise<Bundles> {
    const stamp = await database.read("replica", (store) => store.get(STAMP));
    if (earlier && earlier.#stamp === stamp) return earlier;
    const names = await database.read("replica", (store) => store.getAllKeys(IDBKeyRange.lowerBound("", true)));
    return new Bundles(database, stamp, ["", ...(names as string[])]);
  }

  async getMany(keys: string[]): Promise<(Value | undefined)[]> {
    const names = keys.map((key) => this.#nameFor(key));
    const bundles = await this.#load(names);
    return keys.map((key, index) => bundles.get(names[index] as string)?.get(key));
  }

  async range(range: KeyRange): Promise<[string, Value][]> {
    const { from, to, limit = Number.POSITIVE_INFINITY, reverse } = range;
    const names = this.#names.slice(this.#placeOf(from), this.#placeOf(to) + 1);
    const found: [string, Value][] = [];
    for (const name of reverse ? names.reverse() : names) {
      if (found.length >= limit) break;
      found.push(...selectRange((await this.#load([name])).get(name) as Bundle, range));
    }
    return found.slice(0, limit);
  }

  async save(writes: Map<string, Value | null>, durability: IDBTransactionDurability): Promise<void> {
    const before = await this.#load(Array.from(writes.keys(), (key) => this.#nameFor(key)));
    const edited = new Map(Array.from(before, ([name, bundle]) => [name, new Map(bundle)]));
    for (const [key, value] of writes) {
      const bundle = edited.get(this.#nameFor(key)) as Bundle;
      if (value === null) bundle.delete(key);
      // A view would be stored with the whole of its buffer.
      else bundle.set(key, typeof value === "string" ? value : value.slice());
    }
    const saved = [...edited].flatMap(([name, bundle]) => [...divided(name, bundle)]);
    const stamp = crypto.randomUUID();
    const names = new Set(this.#names);
    for (const [name, bundle] of saved) names[bundle.size > 0 ? "add" : "delete"](name);
    await this.#database.write("replica", durability, (store) =>
      Promise.all([
        store.put(stamp, STAMP),
        ...saved.map(([name, bundle]) => (bundle.size > 0 ? store.put(bundle, name) : store.delete(name))),
      ]),
    );
    this.#stamp = stamp;
    this.#names = [...names.add("")].sort();
    for (const [name, bundle] of saved) this.#remember(name, bundle);
  }

  #placeOf(key: string): number {
    return bisect(this.#names.length, (index) => (this.#names[index] as string) <= key) - 1;
  }

  #nameFor(key: string): string {
    return this.#names[this.#placeOf(key)] as string;
  }

  async #load(names: string[]): Promise<Map<string, Bundle | undefined>> {
    const bundles = new Map(names.map((name) => [name, this.#remembered.get(name)]));
    const missing = [...bundles.keys()].filter((name) => !bundles.get(name));
    if (missing.length === 0) return bundles;
    const found = await this.#database.read("replica", (store) => Promise.all(missing.map((name) => store.get(name))));
    for (const [index, name] of missing.entries()) {
      const bundle: Bundle = found[index] ?? new Map();
      bundles.set(name, bundle);
      this.#remember(name, bundle);
    }
    return bundles;
  }

  #remember(name: string, bundle: Bundle): void {
    this.#remembered.delete(name);
    this.#remembered.set(name, bundle);
    if (this.#remembered.size > MOST_REMEMBERED)
      this.#remembered.delete(this.#remembered.keys().next().value as string);
  }
}
