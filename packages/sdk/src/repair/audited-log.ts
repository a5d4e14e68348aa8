import { type CheckedPage, type LogSource, NO_HASH, type Rows } from "@openmates/protocol";
import { type Store, scanRange, sortable, type Value, withPrefix } from "../store/store.ts";

const ROWS = "r/";

const hashName = (seq: number): string => `h/${sortable(seq)}`;

/** A row is stored after the number of the entry that last changed it. */
function splitRow(stored: Value): [seq: number, json: string] {
  const text = stored as string;
  const space = text.indexOf(" ");
  return [Number(text.slice(0, space)), text.slice(space + 1)];
}

/** A row in which a copy differs from the log, and the entry that last changed it if any did. */
export interface Difference {
  key: string;
  seq?: number;
}

/** The rows and hashes that a check from the first entry has worked out. They are in a store, since a log can be long. */
export class AuditedLog implements LogSource {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  async rows(keys: string[]): Promise<Rows> {
    const found = await this.#store.read((stored) => stored.getMany(keys.map((key) => ROWS + key)));
    return new Map(found.map((row, index) => [keys[index] as string, row && JSON.parse(splitRow(row)[1])]));
  }

  async hashAt(seq: number): Promise<string | undefined> {
    return seq === 0
      ? NO_HASH
      : ((await this.#store.read((stored) => stored.get(hashName(seq)))) as string | undefined);
  }

  append({ entries, changed }: CheckedPage): Promise<void> {
    const changedBy = new Map<string, number>();
    for (const { entry, changed } of entries) for (const key of changed.keys()) changedBy.set(key, entry.seq);
    const batch = entries.map(({ entry }): [string, Value] => [hashName(entry.seq), entry.hash]);
    for (const [key, row] of changed) batch.push([ROWS + key, `${changedBy.get(key)} ${JSON.stringify(row)}`]);
    return this.#store.write((stored) => stored.write(batch));
  }

  /**
   * Compares a copy of the rows, which comes in the order of their names.
   * @param upTo - Rows that were changed after this entry are not compared.
   */
  async firstDifference(
    copy: AsyncIterable<[key: string, json: string][]>,
    upTo: number,
  ): Promise<Difference | undefined> {
    let from = ROWS;
    for await (const rows of copy) {
      const start = from;
      for (const [key] of rows) {
        if (ROWS + key < from) return { key };
        from = `${ROWS + key} `;
      }
      const difference = await this.#differenceIn(start, from, new Map(rows), upTo);
      if (difference) return difference;
    }
    return this.#differenceIn(from, withPrefix(ROWS).to, new Map(), upTo);
  }

  #differenceIn(from: string, to: string, copy: Map<string, string>, upTo: number): Promise<Difference | undefined> {
    return this.#store.read(async (stored) => {
      for await (const found of scanRange(stored, { from, to })) {
        for (const [name, row] of found) {
          const key = name.slice(ROWS.length);
          const [seq, json] = splitRow(row);
          if (seq <= upTo && json !== copy.get(key)) return { key, seq };
          copy.delete(key);
        }
      }
      for (const key of copy.keys()) return { key };
    });
  }
}
