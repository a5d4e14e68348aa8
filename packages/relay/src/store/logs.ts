import { type Head, NO_HASH, type RosterRow, type RowPage, type Rows, rowKey } from "@openmates/protocol";
import { inLists, inserter, placeholders, type Sql, type SqlTransaction } from "./database.ts";

/** A log, with the head that readers see. Entries past it are staged. */
export interface Log extends Head {
  id: number;
  project: string;
  /** What counts against its quota. */
  bytes: number;
  stagedAt: number | null;
}

const LOG_COLUMNS = `logs.id, logs.project, logs.seq, logs.hash, logs.bytes, logs.staged_at AS "stagedAt"`;
/** `lookUpInLogs` asks for a project's id, which has 64 digits, and a key in one string. */
const ID_DIGITS = 64;
const WANTED_LOG = `(SELECT id FROM logs WHERE project = substr(wanted.value, 1, ${ID_DIGITS}))`;
const WANTED_KEY = `substr(wanted.value, ${ID_DIGITS + 1})`;
/** Starts the names of rows that are the relay's own. They sort after all of the rules' rows. */
export const PRIVATE_ROW = "~";
const ROWS_PER_PAGE = 5000;

export function headOf({ seq, hash }: Head): Head {
  return { seq, hash };
}

/** Shuts out every other writer of these logs until the transaction ends. */
export async function lockLogs(sql: SqlTransaction, projects: string[], skipLocked = false): Promise<Log[]> {
  const select = (count: number): string =>
    `SELECT ${LOG_COLUMNS} FROM logs WHERE project IN (${placeholders(count)}) ${sql.forUpdate(skipLocked)}`;
  return (await Promise.all(inLists(projects).map((list) => sql.query<Log>(select(list.length), ...list)))).flat();
}

export async function lockLog(sql: SqlTransaction, project: string): Promise<Log | undefined> {
  return (await lockLogs(sql, [project]))[0];
}

/** Creates an empty log unless it exists. Until it has entries, nobody can tell it from a missing one. */
export function createLog(sql: SqlTransaction, project: string): void {
  sql.run(
    "INSERT INTO logs (project, seq, hash, bytes) VALUES (?1, 0, ?2, 0) ON CONFLICT DO NOTHING",
    project,
    NO_HASH,
  );
}

// Each of these logs exists. An insert is the one way to change many rows by their key that both databases spell alike.
const updateLogs = inserter(
  "logs (project, seq, hash, bytes, staged_at)",
  `ON CONFLICT (project) DO UPDATE
  SET seq = excluded.seq, hash = excluded.hash, bytes = excluded.bytes, staged_at = excluded.staged_at`,
);

export function saveLog(sql: SqlTransaction, ...logs: Log[]): void {
  updateLogs(
    sql,
    logs.map(({ project, seq, hash, bytes, stagedAt }) => [project, seq, hash, bytes, stagedAt]),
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
async function lookUp<Found>(sql: Sql, select: string, keys: string[]): Promise<[string, Found][]> {
  const rows = await sql.query<{ key: string; found: Found | null }>(
    `SELECT wanted.value AS key, (${select}) AS found FROM ${sql.each("?1")} AS wanted`,
    JSON.stringify(keys),
  );
  return rows.flatMap(({ key, found }) => (found === null ? [] : [[key, found]]));
}

export function headsOf(sql: Sql, projects: string[]): Promise<[project: string, seq: number][]> {
  return lookUp(sql, "SELECT seq FROM logs WHERE project = wanted.value", projects);
}

type Wanted<Key> = [project: string, keys: Key[]][];

/** Gives the function that lists what was found in one of the logs. */
async function lookUpInLogs(sql: Sql, select: string, wanted: Wanted<string | number>) {
  const found = new Map(wanted.map(([project]) => [project, [] as [key: string, found: string][]]));
  const names = wanted.flatMap(([project, keys]) => [...new Set(keys)].map((key) => project + key));
  for (const [name, value] of await lookUp<string>(sql, select, names)) {
    found.get(name.slice(0, ID_DIGITS))?.push([name.slice(ID_DIGITS), value]);
  }
  return (project: string) => found.get(project) ?? [];
}

/** The running hashes of the given entries, staged ones included. */
export async function readHashesOfLogs(
  sql: Sql,
  wanted: Wanted<number>,
): Promise<(project: string) => Map<number, string>> {
  const select = `SELECT hash FROM entries WHERE log = ${WANTED_LOG} AND seq = CAST(${WANTED_KEY} AS bigint)`;
  const foundIn = await lookUpInLogs(sql, select, wanted);
  return (project) => new Map([[0, NO_HASH], ...foundIn(project).map(([seq, hash]) => [Number(seq), hash] as const)]);
}

export async function readHashes(sql: Sql, project: string, seqs: number[]): Promise<Map<number, string>> {
  return (await readHashesOfLogs(sql, [[project, seqs]]))(project);
}

/** Staged rows stand under the negative of their log's id. */
export async function readRowsOfLogs(
  sql: Sql,
  wanted: Wanted<string>,
  staged = false,
): Promise<(project: string) => Rows> {
  const select = `SELECT value FROM derived_rows WHERE log = ${staged ? "-" : ""}${WANTED_LOG} AND key = ${WANTED_KEY}`;
  const foundIn = await lookUpInLogs(sql, select, wanted);
  return (project) => new Map(foundIn(project).map(([key, value]) => [key, JSON.parse(value)]));
}

export async function readRows(sql: Sql, project: string, keys: string[], { staged = false } = {}): Promise<Rows> {
  return (await readRowsOfLogs(sql, [[project, keys]], staged))(project);
}

export async function readRoster(sql: Sql, project: string): Promise<RosterRow> {
  return (await readRows(sql, project, [rowKey.roster])).get(rowKey.roster) as RosterRow;
}

export const REPLACE_ROW = "ON CONFLICT (log, key) DO UPDATE SET value = excluded.value";
const insertRows = inserter("derived_rows (log, key, value)", REPLACE_ROW);

export function writeRows(sql: SqlTransaction, ...logs: [log: number, rows: Rows][]): void {
  insertRows(
    sql,
    logs.flatMap(([log, rows]) => [...rows].map(([key, value]) => [log, key, JSON.stringify(value)])),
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
