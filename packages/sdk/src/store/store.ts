/** Keys from `from` (inclusive) to `to` (exclusive). Keys are ASCII, so every store sorts them alike. */
export interface KeyRange {
  from: string;
  to: string;
  limit?: number;
  reverse?: boolean;
}

export function withPrefix(prefix: string): KeyRange {
  return { from: prefix, to: `${prefix}\x7f` };
}

/** Clear bookkeeping is text, which is quicker to store. Everything else is bytes. */
export type Value = string | Uint8Array;

export interface Transaction {
  get(key: string): Promise<Value | undefined>;
  getMany(keys: string[]): Promise<(Value | undefined)[]>;
  range(range: KeyRange): Promise<[key: string, value: Value][]>;
  /** Null deletes. Later reads in this transaction see the batch. */
  write(batch: Iterable<[key: string, value: Value | null]>): Promise<void>;
  /** Asks that, once this transaction commits, nothing it replaced or deleted stays in the store's files. */
  scrub(): void;
}

/** Where a device keeps its replica. Many processes may share one. Transactions must not nest. */
export interface Store {
  /** Runs `work` on one consistent state. */
  read<T>(work: (transaction: Transaction) => Promise<T>): Promise<T>;
  /**
   * Runs `work` with every other writer shut out, and keeps all of its writes or, if it throws, none.
   * @param options.durable - Survive a power cut. Otherwise the newest transactions may be lost, each one whole.
   */
  write<T>(work: (transaction: Transaction) => Promise<T>, options?: { durable?: boolean }): Promise<T>;
  /** If the store can tell of every write, by any process, it calls `listener` after each until `signal` aborts. */
  onWrite?(listener: () => void, signal: AbortSignal): void;
  close(): Promise<void>;
}

/** A range that may be long, read `limit` at a time. */
export async function* scanRange(transaction: Transaction, whole: KeyRange): AsyncGenerator<[string, Value][]> {
  const range = { ...whole, limit: whole.limit ?? 1000 };
  for (;;) {
    const found = await transaction.range({ ...range });
    const [last] = found.at(-1) ?? [];
    if (last === undefined) return;
    yield found;
    if (found.length < range.limit) return;
    if (range.reverse) range.to = last;
    else range.from = `${last} `;
  }
}

export async function deleteRange(transaction: Transaction, range: KeyRange): Promise<void> {
  for await (const found of scanRange(transaction, range)) await transaction.write(found.map(([key]) => [key, null]));
}

/** A number that sorts as text. */
export function sortable(number: number, digits = 10): string {
  return String(number).padStart(digits, "0");
}
