import { OpenMatesError } from "@openmates/protocol";
import type { PendingQuery, Sql as Pool } from "postgres";
import type { SqlTransaction, SqlValue } from "./database.ts";

/** A statement that follows the wait for a lock must see what its holder wrote, whatever the server's default. */
export const ISOLATION = "isolation level read committed";

/** A relay that freezes must not keep a project locked for the others. */
export const IDLE_TRANSACTION_MS = 20_000;

export function each(parameter: string): string {
  return `json_array_elements_text(${parameter}::text::json)`;
}

function forUpdate(skipLocked: boolean): string {
  return skipLocked ? "FOR UPDATE SKIP LOCKED" : "FOR UPDATE";
}

/** The driver's errors carry their query's parameters, so only the message goes on. */
export function rethrow(error: unknown): never {
  if (error instanceof OpenMatesError) throw error;
  const { message, code } = error as { message: string; code?: string };
  throw new OpenMatesError("STORAGE_ERROR", `Postgres failed: ${message || code}`);
}

const translated = new Map<string, string>();

/** It is sent once it is awaited or batched. */
export function statement(sql: Pick<Pool, "unsafe">, text: string, parameters: SqlValue[] = []): PendingQuery<never[]> {
  let bare = 0;
  if (!translated.has(text))
    translated.set(
      text,
      text.replace(/\?(\d*)/g, (_, number) => `$${number || ++bare}`),
    );
  return sql.unsafe(translated.get(text) as string, parameters, { prepare: true, simple: false });
}

/**
 * Sends `BEGIN` with the first queries and `COMMIT` with the last writes, so that an append is two round trips. The
 * driver's own `begin` waits for each by itself. A reserved connection that is lost is never replaced.
 */
export async function transact<T>(pool: Pool, pooled: boolean, work: (sql: SqlTransaction) => Promise<T>): Promise<T> {
  const connection = await pool.reserve();
  const unsent = [statement(connection, `BEGIN ${ISOLATION}`)];
  if (pooled) run(`SET LOCAL idle_in_transaction_session_timeout = ${IDLE_TRANSACTION_MS}`);
  let sent: Promise<never[][]> = Promise.resolve([]);
  let gathering = false;

  function run(text: string, ...parameters: SqlValue[]): number {
    return unsent.push(statement(connection, text, parameters)) - 1;
  }

  /** Each batch follows the success of the one before, so nothing is sent after a failure. */
  async function query(text: string, ...parameters: SqlValue[]): Promise<never[]> {
    const index = run(text, ...parameters);
    if (!gathering) {
      gathering = true;
      sent = sent.then(() => {
        gathering = false;
        return connection.batch(unsent.splice(0));
      });
    }
    return (await sent.catch(rethrow))[index] as never[];
  }

  try {
    const result = await work({ each, query, run, forUpdate, scrub() {} });
    await query("COMMIT");
    return result;
  } catch (error) {
    await sent.catch(() => {});
    await connection`ROLLBACK`.catch(() => {});
    throw error;
  } finally {
    connection.release();
  }
}
