import { Sqlite, type SqliteOptions, whenWritten } from "@openmates/sqlite";
import type { Database } from "./database.ts";
import { migrations } from "./schema.ts";

const each = (parameter: string): string => `json_each(${parameter})`;

export async function openSqliteDatabase(file: string, options?: Omit<SqliteOptions, "migrations">): Promise<Database> {
  const sqlite = await Sqlite.open(file, {
    ...options,
    migrations: migrations({
      id: "INTEGER PRIMARY KEY AUTOINCREMENT",
      integer: "INTEGER",
      text: "TEXT",
      bytes: "BLOB",
      clustered: "WITHOUT ROWID",
    }),
  });
  return {
    each,
    query: (text, ...parameters) => sqlite.read((sql) => sql.all(text, ...parameters)),

    transaction: (work, { durable = true } = {}) =>
      sqlite.write(
        ({ all, run, scrub }) =>
          work({ each, run, scrub, forUpdate: () => "", query: async (...call) => all(...call) }),
        { durable },
      ),

    announce() {},

    listen(listener) {
      let seen: number | undefined;
      const look = async (): Promise<void> => {
        const version = await sqlite.dataVersion().catch(() => seen);
        if (version !== seen) listener.unsure();
        seen = version;
      };
      return whenWritten(file, () => void look());
    },

    close: () => sqlite.close(),
  };
}
