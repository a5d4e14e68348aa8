import type { Store, Transaction, Value } from "@openmates/sdk/platform";
import { Sqlite, type SqliteTransaction } from "@openmates/sqlite";

// The column has no type, so text stays text and bytes stay bytes. The table keeps its rowid: without one, large
// values would sit in the tree that every look-up searches.
const MIGRATIONS = ["CREATE TABLE replica (key TEXT NOT NULL PRIMARY KEY, value NOT NULL)"];

const REMEDY =
  "Move it aside, with any -wal and -shm files. Your projects are then fetched again from their relays, " +
  "without any writes that were still queued.";

const GET = "SELECT value FROM replica WHERE key = ?";
// Only what is found comes back, since most rows that a sync asks for are new. CROSS fixes the order of the join.
const GET_MANY = `SELECT wanted.key AS place, replica.value FROM json_each(?) AS wanted
  CROSS JOIN replica ON replica.key = wanted.value`;
const RANGE = "SELECT key, value FROM replica WHERE key >= ? AND key < ? ORDER BY key";
const PUT = "INSERT INTO replica VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value";
const DELETE = "DELETE FROM replica WHERE key = ?";

function keyValueTransaction(sql: SqliteTransaction): Transaction {
  return {
    get: async (key) => sql.get<{ value: Value }>(GET, key)?.value,
    async getMany(keys) {
      const values = new Array<Value | undefined>(keys.length).fill(undefined);
      for (const { place, value } of sql.all<{ place: number; value: Value }>(GET_MANY, JSON.stringify(keys))) {
        values[place] = value;
      }
      return values;
    },
    range: async ({ from, to, limit = -1, reverse }) =>
      sql
        .all<{ key: string; value: Value }>(`${RANGE} ${reverse ? "DESC" : "ASC"} LIMIT ?`, from, to, limit)
        .map(({ key, value }) => [key, value]),
    async write(batch) {
      // In key order, neighbours share pages. The sort is stable, so the last write to a key still stands.
      for (const [key, value] of [...batch].sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0))) {
        // The driver would silently cut the text there. JSON, which is what the SDK stores, escapes it.
        if (typeof value === "string" && value.includes("\0")) throw new TypeError("Stored text cannot hold NUL");
        if (value === null) sql.run(DELETE, key);
        else sql.run(PUT, key, value);
      }
    },
    scrub: () => sql.scrub(),
  };
}

/** The replica's store, in one SQLite file that many processes may share. */
export async function openSqliteStore(file: string, options: { lockWaitMs?: number } = {}): Promise<Store> {
  const database = await Sqlite.open(file, { migrations: MIGRATIONS, remedy: { message: REMEDY }, ...options });
  return {
    read: (work) => database.read((sql) => work(keyValueTransaction(sql))),
    write: (work, writeOptions) => database.write((sql) => work(keyValueTransaction(sql)), writeOptions),
    close: () => database.close(),
  };
}
