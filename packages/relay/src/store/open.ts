import { fail } from "@openmates/protocol";
import type { Database } from "./database.ts";

/** `location` is a `postgres://` URL or a SQLite file. */
export async function openDatabase(location: string): Promise<Database> {
  if (/^postgres(ql)?:\/\//.test(location)) {
    return (await import("./postgres-database.ts")).openPostgresDatabase(location);
  }
  if (/^[a-z][\w+]+:\/\//i.test(location)) fail("INVALID_INPUT", "The database is a file's path or a postgres:// URL.");
  return (await import("./sqlite-database.ts")).openSqliteDatabase(location);
}
