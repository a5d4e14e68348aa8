import { MOST_SKEW_SECONDS, settledTime, withReading } from "@openmates/protocol";
import type { Database } from "../store/database.ts";
import { IS_NAMED } from "../store/entries.ts";
import { lockLog, saveLog } from "../store/logs.ts";
import { dropStage } from "../store/stages.ts";
import type { RelayContext } from "./access.ts";

export const SLOT_SECONDS = 24 * 60 * 60;
const UPLOAD_LIFETIME = 24 * 60 * 60;
const PIECES_PER_TRANSACTION = 16;
/** A server sweeps each hour. After a longer gap its clock is wrong, or it was down and nobody could fetch anything. */
const LONGEST_STEP_SECONDS = 3 * 60 * 60;

/** The time to sweep by. It also brings back to `now` what a clock that was ahead would keep for too long. */
function readClock(database: Database, now: number): Promise<number> {
  return database.transaction(
    async (sql) => {
      const [stored] = await sql.query<{ value: string }>("SELECT value FROM settings WHERE name = 'clock'");
      const record = withReading(stored && JSON.parse(stored.value), now, LONGEST_STEP_SECONDS);
      sql.run(
        "INSERT INTO settings VALUES ('clock', ?1) ON CONFLICT (name) DO UPDATE SET value = ?1",
        JSON.stringify(record),
      );
      const future = now + MOST_SKEW_SECONDS;
      sql.run("UPDATE blobs SET touched_at = ?1 WHERE state IN ('partial', 'whole') AND touched_at > ?2", now, future);
      sql.run("UPDATE logs SET staged_at = ?1 WHERE staged_at > ?2", now, future);
      sql.run("DELETE FROM slots WHERE expires > ?1", future + SLOT_SECONDS);
      return settledTime(record);
    },
    { durable: false },
  );
}

/** Drops the blobs and stages of uploads that were abandoned a day ago, and all else that has expired. */
export async function expireUploads({ database, now }: RelayContext): Promise<void> {
  const settled = await readClock(database, now());
  const cutoff = settled - UPLOAD_LIFETIME;
  const unsettled = "state IN ('partial', 'whole') AND touched_at < ?1";
  const stale = await database.query<{ project: string }>(
    `SELECT project FROM logs WHERE id IN (SELECT log FROM blobs WHERE ${unsettled} UNION SELECT log FROM stages)`,
    cutoff,
  );
  for (const table of ["slots", "deliveries", "mailboxes"]) {
    await database.transaction(async (sql) => sql.run(`DELETE FROM ${table} WHERE expires <= ?1`, settled), {
      durable: false,
    });
  }
  for (const { project } of stale) {
    await database.transaction(async (sql) => {
      const log = await lockLog(sql, project);
      if (!log) return;
      if (log.stagedAt !== null && log.stagedAt < cutoff) dropStage(sql, log);
      const blobs = await sql.query<{ state: string; size: number }>(
        `UPDATE blobs SET state = CASE WHEN state = 'whole' AND ${IS_NAMED} THEN 'kept' ELSE 'erased' END
        WHERE ${unsettled} AND log = ?2 RETURNING state, size`,
        ...[cutoff, log.id],
      );
      for (const { state, size } of blobs) if (state === "erased") log.bytes -= size;
      saveLog(sql, log);
    });
  }
}

/** Deletes erased blobs a few pieces at a time, so that a large one holds up no other write. */
export async function reapBlobs(database: Database): Promise<void> {
  for (;;) {
    const [blob] = await database.query<{ id: number }>("SELECT id FROM blobs WHERE state = 'erased' LIMIT 1");
    if (!blob) return;
    await database.transaction(async (sql) => {
      sql.scrub();
      const deleted = await sql.query(
        `DELETE FROM blob_pieces WHERE blob = ?1 AND slot IN
        (SELECT slot FROM blob_pieces WHERE blob = ?1 ORDER BY slot LIMIT ${PIECES_PER_TRANSACTION}) RETURNING slot`,
        blob.id,
      );
      if (deleted.length > 0) return;
      const empty = "NOT EXISTS (SELECT 1 FROM blob_pieces WHERE blob = ?1)";
      await sql.query(`DELETE FROM blobs WHERE id = ?1 AND ${empty}`, blob.id);
    });
    await new Promise(setImmediate);
  }
}
