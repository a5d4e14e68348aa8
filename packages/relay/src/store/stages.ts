import type { Head, OwedPart } from "@openmates/protocol";
import type { Sql, SqlTransaction } from "./database.ts";
import type { Erasure } from "./entries.ts";
import { type Log, REPLACE_ROW } from "./logs.ts";

/** The tables whose rows each belong to one entry. */
export const ENTRY_TABLES = ["entries", "lifecycle", "parts", "blob_names"];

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

export function saveStage(sql: SqlTransaction, log: Log, stage: Stage): void {
  const upsert = "INSERT INTO stages VALUES (?1, ?2) ON CONFLICT (log) DO UPDATE SET state = excluded.state";
  sql.run(upsert, log.id, JSON.stringify(stage));
}

export function publishStagedRows(sql: SqlTransaction, log: Log): void {
  sql.run(`INSERT INTO derived_rows SELECT -log, key, value FROM derived_rows WHERE log = ?1 ${REPLACE_ROW}`, -log.id);
}

/** Drops the stage, with whatever stands past entry `keepUpTo`. The caller saves the log. */
export function dropStage(sql: SqlTransaction, log: Log, keepUpTo = log.seq): void {
  if (log.stagedAt === null) return;
  log.stagedAt = null;
  for (const table of ENTRY_TABLES) sql.run(`DELETE FROM ${table} WHERE log = ?1 AND seq > ?2`, log.id, keepUpTo);
  sql.run("DELETE FROM derived_rows WHERE log = ?1", -log.id);
  sql.run("DELETE FROM stages WHERE log = ?1", log.id);
}
