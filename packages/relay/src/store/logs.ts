import { type Head, NO_HASH, type RowPage, type Rows } from "@openmates/protocol";
import { inserter, type Sql, type SqlTransaction, selectIn } from "./database.ts";

/** A log, with the head that readers see. Entries past it are staged. */
export interface Log extends Head {
  id: number;
  /** What counts against its quota. */
  bytes: number;
  stagedAt: number | null;
}

const LOG_COLUMNS = `logs.id, logs.seq, logs.hash, logs.bytes, logs.staged_at AS "stagedAt"`;
const LOG_OF_PROJECT = "(SELECT id FROM logs WHERE project = ?1)";
/** Starts the names of rows that are the relay's own. They sort after all of the rules' rows. */
export const PRIVATE_ROW = "~";
const ROWS_PER_PAGE = 5000;

export function headOf({ seq, hash }: Head): Head {
  return { seq, hash };
}

/** Shuts out every other writer of this log until the transaction ends. */
export async function lockLog(sql: SqlTransaction, project: string): Promise<Log | undefined> {
  const [log] = await sql.query<Log>(`SELECT ${LOG_COLUMNS} FROM logs WHERE project = ?1 ${sql.forUpdate}`, project);
  return log;
}

/** Creates an empty log unless it exists. Until it has entries, nobody can tell it from a missing one. */
export function createLog(sql: Sql, project: string): Promise<unknown> {
  const insert = "INSERT INTO logs (project, seq, hash, bytes) VALUES (?1, 0, ?2, 0) ON CONFLICT DO NOTHING";
  return sql.query(insert, project, NO_HASH);
}

export function saveLog(sql: Sql, { id, seq, hash, bytes, stagedAt }: Log): Promise<unknown> {
  const update = "UPDATE logs SET seq = ?2, hash = ?3, bytes = ?4, staged_at = ?5 WHERE id = ?1";
  return sql.query(update, id, seq, hash, bytes, stagedAt);
}

/** A log and one of its rows, as of one moment. */
export async function logWithRow<Value>(sql: Sql, project: string, key: string): Promise<[Log, Value] | undefined> {
  const [found] = await sql.query<Log & { value: string }>(
    `SELECT ${LOG_COLUMNS}, value FROM logs JOIN derived_rows ON log = id AND key = ?2 WHERE project = ?1`,
    project,
    key,
  );
  return found && [found, JSON.parse(found.value)];
}

export function headsOf(sql: Sql, projects: string[]): Promise<{ project: string; seq: number }[]> {
  return selectIn(sql, "SELECT project, seq FROM logs WHERE project IN", [], projects);
}

/** The running hashes of the given entries, staged ones included. */
export async function readHashes(sql: Sql, project: string, seqs: number[]): Promise<Map<number, string>> {
  const select = `SELECT seq, hash FROM entries WHERE log = ${LOG_OF_PROJECT} AND seq IN`;
  const found = await selectIn<Head>(sql, select, [project], seqs);
  return new Map([[0, NO_HASH], ...found.map(({ seq, hash }) => [seq, hash] as const)]);
}

/** Staged rows stand under the negative of their log's id. */
export async function readRows(sql: Sql, project: string, keys: string[], { staged = false } = {}): Promise<Rows> {
  const select = `SELECT key, value FROM derived_rows WHERE log = ${staged ? "-" : ""}${LOG_OF_PROJECT} AND key IN`;
  const found = await selectIn<{ key: string; value: string }>(sql, select, [project], keys);
  return new Map(found.map(({ key, value }) => [key, JSON.parse(value)]));
}

export const REPLACE_ROW = "ON CONFLICT (log, key) DO UPDATE SET value = excluded.value";
const insertRows = inserter("derived_rows (log, key, value)", REPLACE_ROW);

export function writeRows(sql: Sql, log: number, rows: Rows): Promise<unknown> {
  return insertRows(
    sql,
    [...rows].map(([key, value]) => [log, key, JSON.stringify(value)]),
  );
}

/** One statement, so that the rows are those of the head beside them. */
export async function readRowPage(sql: Sql, log: Log, afterKey: string): Promise<RowPage> {
  const found = await sql.query<Head & { key: string; value: string }>(
    `SELECT seq, hash, key, value FROM logs JOIN derived_rows ON log = id
    WHERE id = ?1 AND key > ?2 AND key < '${PRIVATE_ROW}' ORDER BY key LIMIT ${ROWS_PER_PAGE}`,
    log.id,
    afterKey,
  );
  return { head: headOf(found[0] ?? log), rows: found.map(({ key, value }) => [key, value]) };
}
