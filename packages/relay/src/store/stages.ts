import type { Head, OwedPart } from "@openmates/protocol";
import type { Sql } from "./database.ts";
import type { Erasure } from "./entries.ts";
import { type Log, REPLACE_ROW } from "./logs.ts";

/** An upload in progress: entries past a log's head, which no reader sees yet. */
export interface Stage {
  device: string;
  head: Head;
  bytes: number;
  owed: OwedPart[];
  /** They wait too, because readers would miss the parts before they could see the deletions. */
  erasures: Erasure[];
}

export async function readStage(sql: Sql, log: Log): Promise<Stage | undefined> {
  if (log.stagedAt === null) return undefined;
  const [found] = await sql.query<{ state: string }>("SELECT state FROM stages WHERE log = ?1", log.id);
  return found && JSON.parse(found.state);
}

export function saveStage(sql: Sql, log: Log, stage: Stage): Promise<unknown> {
  const upsert = "INSERT INTO stages VALUES (?1, ?2) ON CONFLICT (log) DO UPDATE SET state = excluded.state";
  return sql.query(upsert, log.id, JSON.stringify(stage));
}

export function publishStagedRows(sql: Sql, log: Log): Promise<unknown> {
  return sql.query(
    `INSERT INTO derived_rows SELECT -log, key, value FROM derived_rows WHERE log = ?1 ${REPLACE_ROW}`,
    -log.id,
  );
}

/** Drops the stage, with whatever stands past the log's head. The caller saves the log. */
export async function dropStage(sql: Sql, log: Log): Promise<void> {
  if (log.stagedAt === null) return;
  log.stagedAt = null;
  await Promise.all([
    ...["entries", "lifecycle", "parts", "blob_names"].map((table) =>
      sql.query(`DELETE FROM ${table} WHERE log = ?1 AND seq > ?2`, log.id, log.seq),
    ),
    sql.query("DELETE FROM derived_rows WHERE log = ?1", -log.id),
    sql.query("DELETE FROM stages WHERE log = ?1", log.id),
  ]);
}
