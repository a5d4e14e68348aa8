import type { SqlValue } from "../sqlite.ts";

export type { SqlValue };

export interface Sql {
  /** Parameters are `?1`, `?2`… In a transaction, queries run in the order of the calls, awaited or not. */
  query<Row = never>(text: string, ...parameters: SqlValue[]): Promise<Row[]>;
}

export interface SqlTransaction extends Sql {
  /** Ends a `SELECT` that must lock its rows. */
  readonly forUpdate: string;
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

function inLists<Item>(items: Item[]): Item[][] {
  const lists: Item[][] = [];
  for (let start = 0; start < items.length; ) {
    const end = start + (items.length - start >= LONG_LIST ? LONG_LIST : SHORT_LIST);
    lists.push(items.slice(start, end));
    start = end;
  }
  return lists;
}

function placeholders(first: number, count: number): string {
  return Array.from({ length: count }, (_, index) => `?${first + index}`).join(", ");
}

/** Makes the function that inserts any number of rows. `into` names the table and its columns. */
export function inserter(into: string, onConflict = ""): (sql: Sql, rows: SqlValue[][]) => Promise<unknown> {
  const width = into.split(",").length;
  const texts: string[] = [];
  const text = (count: number): string => {
    const tuples = Array.from({ length: count }, (_, row) => `(${placeholders(1 + row * width, width)})`);
    return `INSERT INTO ${into} VALUES ${tuples.join(", ")} ${onConflict}`;
  };
  return (sql, rows) =>
    Promise.all(
      inLists(rows).map((list) => {
        texts[list.length] ??= text(list.length);
        return sql.query(texts[list.length] as string, ...list.flat());
      }),
    );
}

/** Runs a query that ends in `IN`, for any number of values. */
export async function selectIn<Row>(sql: Sql, text: string, before: SqlValue[], values: SqlValue[]): Promise<Row[]> {
  const results = inLists(values).map((list) =>
    sql.query<Row>(`${text} (${placeholders(before.length + 1, list.length)})`, ...before, ...list),
  );
  return (await Promise.all(results)).flat();
}
