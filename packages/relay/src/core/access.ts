import {
  type DeviceRow,
  fail,
  needsComputer,
  type RosterRow,
  type RowKey,
  type Rows,
  rowKey,
} from "@openmates/protocol";
import { type Database, inserter, type Sql, type SqlTransaction } from "../store/database.ts";
import { type Log, logWithRow, PRIVATE_ROW, readRoster } from "../store/logs.ts";

/** A device that has proved who it is. */
export interface Requester {
  device: string;
  /** It showed the sign-up token, or needs none. */
  signedUp?: boolean;
}

/** What each part of the relay works with. */
export interface RelayContext {
  database: Database;
  /** The most bytes that one log may store, blobs included. */
  quotaBytes: number;
  /** Unix seconds. */
  now(): number;
}

/** The relay's own row for each device that a log ever had. The rules' rows forget a removal once a member returns. */
export interface Reader {
  /** The entry that removed it, which is the last that it may read. */
  until: number | null;
  expires: number | null;
}

const READER = `${PRIVATE_ROW}reader/`;

export function readerKey(device: string): RowKey<Reader> {
  return READER + device;
}

function devicesIn(roster: unknown): Set<string> {
  return new Set(Object.values((roster ?? {}) as RosterRow).flatMap(({ devices }) => devices));
}

/** The reader rows that follow from entry `seq`, which changed `changed` in a log whose roster was `roster`. */
export function readerChanges(seq: number, roster: unknown, changed: Rows): Rows {
  const readers: Rows = new Map();
  if (!changed.has(rowKey.roster)) return readers;
  const before = devicesIn(roster);
  const after = devicesIn(changed.get(rowKey.roster));
  for (const device of before) if (!after.has(device)) readers.set(readerKey(device), { until: seq, expires: null });
  for (const device of after) {
    const row = changed.get(rowKey.device(device)) as DeviceRow | undefined;
    if (row || !before.has(device)) readers.set(readerKey(device), { until: null, expires: row?.expires ?? null });
  }
  return readers;
}

/** The one answer for a missing log and a hidden one. */
export function notFound(): never {
  return fail("PROJECT_NOT_FOUND", "The relay has no such project, or this device is not a member of it.");
}

function hasExpired({ expires }: Reader, now: number): boolean {
  return expires !== null && now >= expires;
}

export function isCurrent(reader: Reader | undefined, now: number): boolean {
  return reader?.until === null && !hasExpired(reader, now);
}

function requireReader(reader: Reader | undefined, now: number): Reader {
  if (!reader) notFound();
  if (hasExpired(reader, now)) fail("FORBIDDEN", "This device's access has expired. Ask for a new token.");
  return reader;
}

export function requireCurrent(reader: Reader | undefined, now: number): void {
  if (requireReader(reader, now).until !== null) fail("FORBIDDEN", "This device was removed from the project.");
}

export async function openLog(
  { database, now }: RelayContext,
  requester: Requester,
  project: string,
): Promise<[Log, Reader]> {
  const [log, reader] = (await logWithRow<Reader>(database, project, readerKey(requester.device))) ?? notFound();
  return [log, requireReader(reader, now())];
}

/** As `openLog`, for what a removed device may not do either. */
export async function openAsMember(context: RelayContext, requester: Requester, project: string): Promise<Log> {
  const [log, reader] = await openLog(context, requester, project);
  requireCurrent(reader, context.now());
  return log;
}

/** As `openAsMember`, for what a browser may not do. Returns the roster too. */
export async function openAsComputer(
  context: RelayContext,
  requester: Requester,
  project: string,
  action: string,
): Promise<[Log, RosterRow]> {
  const log = await openAsMember(context, requester, project);
  const roster = await readRoster(context.database, project);
  if (Object.values(roster).some(({ browsers }) => browsers?.includes(requester.device))) needsComputer(action);
  return [log, roster];
}

const insertDevices = inserter("devices (device)", "ON CONFLICT DO NOTHING");
const insertHomes = inserter("homes (device, project)", "ON CONFLICT DO NOTHING");

/** A device that any log has added may found and upload logs of its own. A phrase may ask for its account's. */
export function rememberDevices(sql: SqlTransaction, changed: Rows): void {
  const devices = [...changed.keys()].flatMap((key) => (key.startsWith(READER) ? key.slice(READER.length) : [])).sort();
  const rows = devices.map((device) => [device]);
  insertDevices(sql, rows);
  const homes = devices.flatMap((device) => {
    const recovery = (changed.get(rowKey.device(device)) as DeviceRow | undefined)?.recovery;
    return recovery ? [[device, recovery]] : [];
  });
  insertHomes(sql, homes);
}

export async function requireKnown(sql: Sql, { device, signedUp }: Requester): Promise<void> {
  if (signedUp || (await sql.query("SELECT 1 FROM devices WHERE device = ?1", device)).length > 0) return;
  fail("UNAUTHORIZED", "This relay does not know this device, and its sign-up token is missing or wrong.", {
    field: "token",
  });
}

export function requireRoom(bytes: number, quotaBytes: number): void {
  if (bytes <= quotaBytes) return;
  const quota = `${Math.round(quotaBytes / 2 ** 20)} MiB`;
  fail(
    "LIMIT_EXCEEDED",
    `The project has used its ${quota} on this relay. Delete attachments or tasks, or have the quota raised.`,
  );
}
