import { fail } from "@openmates/protocol";
import postgres, { type Sql as Pool } from "postgres";
import type { Database } from "./database.ts";
import { postgresSignals } from "./postgres-signals.ts";
import { each, IDLE_TRANSACTION_MS, ISOLATION, rethrow, statement, transact } from "./postgres-statements.ts";
import { migrations } from "./schema.ts";

const MIGRATIONS = migrations({
  id: "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
  integer: "bigint",
  text: 'text COLLATE "C"',
  bytes: "bytea",
  clustered: "",
});
const MIGRATION_LOCK = 0x6f70656e;
const BIGINT = 20;

/** The advisory lock lets any number of relays start at once. */
function migrate(pool: Pool): Promise<void> {
  return pool.begin(ISOLATION, async (sql) => {
    await sql`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`;
    await sql`CREATE TABLE IF NOT EXISTS openmates_migrations (version integer PRIMARY KEY)`;
    const { length: version } = await sql`SELECT version FROM openmates_migrations`;
    if (version > MIGRATIONS.length) {
      fail("UPGRADE_REQUIRED", "This database was written by a newer openmates-tasks. Upgrade to open it.");
    }
    for (const [index, step] of MIGRATIONS.slice(version).entries()) {
      await sql.unsafe(step);
      await sql`INSERT INTO openmates_migrations VALUES (${version + index + 1})`;
    }
  });
}

/** A bare `/`, `#` or `?` would make the password's start part of the host, which goes to DNS and into the log. */
function hasBarePassword(url: string): boolean {
  const login = /\/\/(.*)@/s.exec(url)?.[1] ?? "";
  return /[/#?]/.test(login) && !/\?\w+=/.test(login);
}

/** What hosts add to a pooled address for other drivers. This one would send them to the server, which refuses them. */
const FOREIGN_OPTIONS = /(?<=[?&])(pgbouncer|supa|connection_limit|pool_timeout)=[^&]*&?/g;

const SESSION = {
  idle_in_transaction_session_timeout: IDLE_TRANSACTION_MS,
  // Every query has an index. A plan made while a table was small must not go on scanning it.
  enable_seqscan: "off",
  jit: "off",
};

/** @param pooled - A pooler may hand each transaction another session, so nothing may be set or prepared in one. */
function connect(url: string, pooled: boolean): Pool {
  if (hasBarePassword(url)) {
    fail("INVALID_INPUT", "Percent-encode the password in the Postgres URL: / as %2F, # as %23 and ? as %3F.");
  }
  try {
    return postgres(url.replace(FOREIGN_OPTIONS, ""), {
      types: { bigint: { to: BIGINT, from: [BIGINT], parse: Number, serialize: String } },
      connection: { application_name: "openmates-relay", ...(!pooled && SESSION) },
      prepare: !pooled,
      // A pooler takes the session back when one query ends, and a query that was sent behind it is never answered.
      ...(pooled && { max_pipeline: 1 }),
      connect_timeout: 5,
      queue_timeout: 10,
      query_timeout: 120,
      backoff: () => 0.1 + Math.random() / 4,
      onnotice: () => {},
    }) as Pool;
  } catch (error) {
    const { syscall, message } = error as NodeJS.ErrnoException;
    if (syscall) fail("INVALID_INPUT", `A certificate or key that the Postgres URL names cannot be read: ${message}`);
    return fail(
      "INVALID_INPUT",
      "The Postgres URL is malformed. It looks like postgres://user:password@host/database.",
    );
  }
}

/** A pooler refuses a session's settings, or drops them. */
async function keepsSessions(pool: Pool): Promise<boolean> {
  const text = "SELECT setting FROM pg_settings WHERE name = 'enable_seqscan' AND source = 'client'";
  try {
    return (await pool.unsafe(text)).length > 0;
  } catch (error) {
    if (/unsupported startup parameter/i.test((error as Error).message)) return false;
    await pool.end({ timeout: 0 });
    return rethrow(error);
  }
}

export async function openPostgresDatabase(url: string): Promise<Database> {
  let pool = connect(url, false);
  const pooled = !(await keepsSessions(pool));
  if (pooled) {
    await pool.end({ timeout: 0 });
    pool = connect(url, true);
  }
  try {
    await migrate(pool);
  } catch (error) {
    await pool.end({ timeout: 0 });
    rethrow(error);
  }
  const { announce, listen, stop } = postgresSignals(pool, pooled);
  return {
    each,
    query: (text, ...parameters) => statement(pool, text, parameters).catch(rethrow),
    transaction: (work) => transact(pool, pooled, work).catch(rethrow),
    announce,
    listen,
    async close() {
      await stop();
      await pool.end({ timeout: 5 });
    },
  };
}
