import { type Head, NO_HASH, type RowPage, type Rows } from "@openmates/protocol";
import { inserter, type Sql, type SqlTransaction } from "./database.ts";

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
export function createLog(sql: SqlTransaction, project: string): void {
  sql.run(
    "INSERT INTO logs (project, seq, hash, bytes) VALUES (?1, 0, ?2, 0) ON CONFLICT DO NOTHING",
    project,
    NO_HASH,
  );
}

export function saveLog(sql: SqlTransaction, { id, seq, hash, bytes, stagedAt }: Log): void {
  sql.run(
    "UPDATE logs SET seq = ?2, hash = ?3, bytes = ?4, staged_at = ?5 WHERE id = ?1",
    id,
    seq,
    hash,
    bytes,
    stagedAt,
  );
}

/** A log and one of its rows, as of one moment. */
export async function logWithRow<Value>(sql: Sql, project: string, key: string): Promise<[Log, Value] | undefined> {
  const [found] = await sql.query<Log & { value: string | null }>(
    `SELECT ${LOG_COLUMNS}, (SELECT value FROM derived_rows WHERE log = id AND key = ?2) AS value
    FROM logs WHERE project = ?1`,
    ...[project, key],
  );
  return found?.value ? [found, JSON.parse(found.value)] : undefined;
}

/**
 * Runs `select` for each key, which it knows as `wanted.value`. With a join or `IN`, Postgres may scan a whole log
 * that has outgrown its statistics.
 */
async function lookUp<Found>(
  sql: Sql,
  select: string,
  keys: unknown[],
  ...others: string[]
): Promise<[string, Found][]> {
  const rows = await sql.query<{ key: string; found: Found | null }>(
    `SELECT wanted.value AS key, (${select}) AS found FROM ${sql.each(`?${others.length + 1}`)} AS wanted`,
    ...[...others, JSON.stringify(keys.map(String))],
  );
  return rows.flatMap(({ key, found }) => (found === null ? [] : [[key, found]]));
}

export function headsOf(sql: Sql, projects: string[]): Promise<[project: string, seq: number][]> {
  return lookUp(sql, "SELECT seq FROM logs WHERE project = wanted.value", projects);
}

/** The running hashes of the given entries, staged ones included. */
export async function readHashes(sql: Sql, project: string, seqs: number[]): Promise<Map<number, string>> {
  const select = `SELECT hash FROM entries WHERE log = ${LOG_OF_PROJECT} AND seq = CAST(wanted.value AS bigint)`;
  const found = await lookUp<string>(sql, select, seqs, project);
  return new Map([[0, NO_HASH], ...found.map(([seq, hash]) => [Number(seq), hash] as const)]);
}

/** Staged rows stand under the negative of their log's id. */
export async function readRows(sql: Sql, project: string, keys: string[], { staged = false } = {}): Promise<Rows> {
  const select = `SELECT value FROM derived_rows WHERE log = ${staged ? "-" : ""}${LOG_OF_PROJECT} AND key = wanted.value`;
  const found = await lookUp<string>(sql, select, keys, project);
  return new Map(found.map(([key, value]) => [key, JSON.parse(value)]));
}

export const REPLACE_ROW = "ON CONFLICT (log, key) DO UPDATE SET value = excluded.value";
const insertRows = inserter("derived_rows (log, key, value)", REPLACE_ROW);

export function writeRows(sql: SqlTransaction, log: number, rows: Rows): void {
  insertRows(
    sql,
    [...rows].map(([key, value]) => [log, key, JSON.stringify(value)]),
  );
}

/** One statement, so that the rows are those of the head beside them. */
export async function readRowPage(sql: Sql, log: Log, afterKey: string): Promise<RowPage> {
  const found = await sql.query<Head & { key: string; value: string }>(
    `SELECT (SELECT seq FROM logs WHERE id = ?1) AS seq, (SELECT hash FROM logs WHERE id = ?1) AS hash, key, value
    FROM derived_rows WHERE log = ?1 AND key > ?2 AND key < '${PRIVATE_ROW}' ORDER BY key LIMIT ${ROWS_PER_PAGE}`,
    log.id,
    afterKey,
  );
  return { head: headOf(found[0] ?? log), rows: found.map(({ key, value }) => [key, value]) };
}
