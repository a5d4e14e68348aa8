import type { SqlValue } from "@openmates/sqlite";

export type { SqlValue };

export interface Sql {
  /** Parameters are `?1`, `?2`…, or all `?`. In a transaction, statements run in the order of the calls, awaited or not. */
  query<Row = never>(text: string, ...parameters: SqlValue[]): Promise<Row[]>;
  /** A table whose text column `value` holds the items of the JSON list in `parameter`. */
  each(parameter: string): string;
}

export interface SqlTransaction extends Sql {
  /** A write that nobody waits for, so that it can travel with the next query or the commit, and fail that. */
  run(text: string, ...parameters: SqlValue[]): void;
  /** Ends a `SELECT` that must lock its rows. It waits for those that others hold, or else leaves them out. */
  forUpdate(skipLocked: boolean): string;
  /** Asks that what this transaction deletes leave the database's files, as far as the database allows. */
  scrub(): void;
}

export interface ChangeListener {
  /** Another process appended to this log. */
  appended(project: string): void;
  /** Any log may have changed. */
  unsure(): void;
}

/** The little that differs between SQLite and Postgres. */
export interface Database extends Sql {
  /** Survives a power cut once it resolves, unless `durable` is false. */
  transaction<T>(work: (sql: SqlTransaction) => Promise<T>, options?: { durable?: boolean }): Promise<T>;
  /** Tells other processes of an append, after its commit. It may be lost. */
  announce(project: string): void;
  /** Returns the function that stops listening. */
  listen(listener: ChangeListener): () => void;
  close(): Promise<void>;
}

// Statements come in few shapes, so that each is prepared once.
const SHORT_LIST = 8;
const LONG_LIST = 64;

export function inLists<Item>(items: Item[]): Item[][] {
  const lists: Item[][] = [];
  for (let start = 0; start < items.length; ) {
    const end = start + (items.length - start >= LONG_LIST ? LONG_LIST : SHORT_LIST);
    lists.push(items.slice(start, end));
    start = end;
  }
  return lists;
}

/** They have no numbers, because SQLite's driver binds numbered ones in quadratic time. */
export function placeholders(count: number): string {
  return Array(count).fill("?").join(", ");
}

/** Makes the function that inserts any number of rows. `into` names the table and its columns. */
export function inserter(into: string, onConflict = ""): (sql: SqlTransaction, rows: SqlValue[][]) => void {
  const width = into.split(",").length;
  const texts: string[] = [];
  const text = (count: number): string => {
    const tuples = Array(count).fill(`(${placeholders(width)})`);
    return `INSERT INTO ${into} VALUES ${tuples.join(", ")} ${onConflict}`;
  };
  return (sql, rows) => {
    for (const list of inLists(rows)) {
      texts[list.length] ??= text(list.length);
      sql.run(texts[list.length] as string, ...list.flat());
    }
  };
}
