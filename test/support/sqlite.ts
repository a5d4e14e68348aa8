import { DatabaseSync } from "@photostructure/sqlite";

/** Runs one statement on a SQLite file, behind the product's back. */
export function query(file: string, sql: string, ...parameters: (string | number | Uint8Array)[]) {
  const database = new DatabaseSync(file, { timeout: 10_000 });
  try {
    return database.prepare(sql).all(...parameters);
  } finally {
    database.close();
  }
}
