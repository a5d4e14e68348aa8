import { DatabaseSync } from "@photostructure/sqlite";

/** Runs one statement on a SQLite file, behind the product's back. Attaching is the one way to let go of it at once. */
export function query(file: string, sql: string, ...parameters: (string | number | Uint8Array)[]) {
  const database = new DatabaseSync(":memory:", { timeout: 10_000 });
  database.prepare("ATTACH ? AS file").run(file);
  try {
    return database.prepare(sql).all(...parameters);
  } finally {
    database.exec("DETACH file");
    database.close();
  }
}
