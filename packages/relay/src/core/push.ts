import {
  admit,
  type ChangeType,
  type CheckedEntry,
  type Commit,
  decodeCommit,
  type Entry,
  entryHash,
  erasedBy,
  fail,
  hasCode,
  isSignedBy,
  LIMITS,
  type LogRow,
  type MemberRow,
  MOST_SKEW_SECONDS,
  OpenMatesError,
  partsByChange,
  projectId,
  type Rows,
  requireKnownRules,
  requireLoneRaise,
  rowKey,
  rowsRead,
  type SignedCommit,
} from "@openmates/protocol";
import type { SqlTransaction } from "../store/database.ts";
import { entrySize, erase, erasuresIn, writeEntries } from "../store/entries.ts";
import { createLog, type Log, lockLogs, readHashesOfLogs, readRowsOfLogs, saveLog, writeRows } from "../store/logs.ts";
import { dropStage } from "../store/stages.ts";
import {
  isCurrent,
  type Reader,
  type RelayContext,
  type Requester,
  readerChanges,
  readerKey,
  rememberDevices,
  requireCurrent,
  requireRoom,
} from "./access.ts";
import { requireUploaded } from "./blobs.ts";

/** Keeps an entry within the fields that `splitFields` takes, so that every client can read it back. */
const MOST_PARTS = 50_000;
const DELETION_HEADROOM = 1.1;
const LIGHT_BYTES = 32 * 1024;
const LIGHT_CHANGES: ChangeType[] = ["task.create", "task.update", "comment.add", "comment.edit", "record.put"];

/** A commit that has passed every check that needs no log. */
export interface Push {
  signed: SignedCommit;
  commit: Commit;
  parts: Entry["parts"][];
  founds: boolean;
}

export function checkPush(requester: Requester, project: string, signed: SignedCommit): Push {
  if (entrySize(signed) > LIMITS.requestBytes || signed.parts.length > MOST_PARTS) {
    fail("LIMIT_EXCEEDED", `A commit can be at most ${LIMITS.requestBytes / 2 ** 20} MiB, in ${MOST_PARTS} parts.`);
  }
  const commit = decodeCommit(signed.commit);
  if (commit.device !== requester.device) fail("FORBIDDEN", "A device can push only its own commits.");
  if (!isSignedBy(commit.device, signed)) fail("INVALID_COMMIT", "The commit's signature is not its author's.");
  requireLoneRaise(commit);
  const founds = commit.project !== project && projectId(signed.commit) === project;
  return { signed, commit, parts: partsByChange(commit, signed.parts), founds };
}

/** Whether a push is quick to store, erases nothing, and writes no row that other logs share. */
export function isLight({ signed, commit }: Push): boolean {
  return entrySize(signed) <= LIGHT_BYTES && commit.changes.every(({ type }) => LIGHT_CHANGES.includes(type));
}

/** The rules let any member remove a token that has expired by the commit's time, which is only its author's word. */
function refuseEarlyLapse({ account, time, changes }: Commit, rows: Rows, now: number): void {
  const isOwner = (rows.get(rowKey.member(account)) as MemberRow | undefined)?.role === "owner";
  const removesAnother = changes.some((change) => change.type === "member.remove" && change.account !== account);
  if (removesAnother && !isOwner && time > now + MOST_SKEW_SECONDS) {
    fail("FORBIDDEN", "That token has not expired by the relay's clock. Only an owner can remove it.");
  }
}

/** A full project can still delete, and can always remove a member or device and change its key after that. */
function quotaFor({ changes }: Commit, rows: Rows, quotaBytes: number): number {
  const keyChanges = changes.filter(({ type }) => type === "epoch.start").length;
  const removals = changes.filter(({ type }) => type === "member.remove" || type === "device.remove").length;
  const mustChangeKey = removals > 0 || (rows.get(rowKey.log) as LogRow | undefined)?.needsEpoch;
  if (mustChangeKey && keyChanges <= 1 && keyChanges + removals === changes.length) return Infinity;
  return changes.some(erasedBy) ? quotaBytes * DELETION_HEADROOM : quotaBytes;
}

export interface Appended {
  /** The log as the pushes left it. Absent if there is none. */
  log?: Log;
  entries: Entry[];
  /** Whether anything was erased, in which case `entries` may hold parts that are gone. */
  erased: boolean;
  refusals: Map<Push, OpenMatesError>;
  /** Those of the pushing devices that may read all of `entries`. */
  members: Set<string>;
}

export const NO_LOG: Appended = { entries: [], erased: false, refusals: new Map(), members: new Set() };

interface Judged extends Pick<Appended, "refusals" | "members"> {
  log: Log;
  landed: CheckedEntry[];
  changed: Rows;
}

/** Judges one log's pushes in order, and moves `log` past those that the rules take. */
async function judgePushes(
  sql: SqlTransaction,
  context: RelayContext,
  pushes: Push[],
  { log, rows, hashes }: { log: Log; rows: Rows; hashes: Map<number, string> },
): Promise<Judged> {
  const { project } = log;
  const refusals: Appended["refusals"] = new Map();
  const receivedAt = context.now();
  const landed: CheckedEntry[] = [];
  const changed: Rows = new Map();
  const readerOf = (device: string) => rows.get(readerKey(device)) as Reader | undefined;

  for (const push of pushes) {
    const { signed, commit, parts, founds } = push;
    try {
      if (founds && log.seq > 0) fail("DUPLICATE_INTENT", "This write has landed already.");
      if (!founds) requireCurrent(readerOf(commit.device), receivedAt);
      refuseEarlyLapse(commit, rows, receivedAt);
      const seenHash = hashes.get(commit.seen.seq);
      const verdict = admit({ project, commit, bytes: signed.commit, head: log, seenHash, rows });
      // A log that was raised past this relay's rules could take no further commit.
      requireKnownRules(verdict.changed);
      const bytes = log.bytes + entrySize(signed);
      requireRoom(bytes, quotaFor(commit, rows, context.quotaBytes));
      await requireUploaded(sql, log.id, commit);

      const seq = log.seq + 1;
      const hash = entryHash(log.hash, { ...signed, receivedAt });
      const entry = { ...signed, seq, hash, receivedAt, lifecycle: verdict.lifecycle };
      landed.push({ entry, commit, parts, changed: verdict.changed });
      hashes.set(seq, hash);
      Object.assign(log, { seq, hash, bytes });
      const readers = readerChanges(seq, rows.get(rowKey.roster), verdict.changed);
      for (const [key, value] of [...verdict.changed, ...readers]) {
        rows.set(key, value);
        changed.set(key, value);
      }
    } catch (error) {
      if (!(error instanceof OpenMatesError) || hasCode(error, "STORAGE_ERROR", "RELAY_UNREACHABLE")) throw error;
      refusals.set(push, error);
    }
  }

  const devices = pushes.map(({ commit }) => commit.device);
  const members = new Set(devices.filter((device) => isCurrent(readerOf(device), receivedAt)));
  return { log, landed, changed, refusals, members };
}

/**
 * Appends to each log, under its lock, those of its pushes that the rules take. The result leaves out a log that does
 * not exist and, with `skipLocked`, one that another writer holds.
 */
export async function append(
  sql: SqlTransaction,
  context: RelayContext,
  byProject: Map<string, Push[]>,
  { skipLocked = false } = {},
): Promise<Map<string, Appended>> {
  const wanted = <Key>(keysOf: (commit: Commit) => Key[]): [string, Key[]][] =>
    [...byProject].map(([project, pushes]) => [project, pushes.flatMap(({ commit }) => keysOf(commit))]);
  const rowKeys = wanted((commit) => [...rowsRead(commit), readerKey(commit.device)]);
  const seenSeqs = wanted(({ seen }) => [seen.seq]);
  for (const [project, pushes] of byProject) if (pushes.some(({ founds }) => founds)) createLog(sql, project);
  const [logs, rowsOf, hashesOf] = await Promise.all([
    lockLogs(sql, [...byProject.keys()], skipLocked),
    readRowsOfLogs(sql, rowKeys),
    readHashesOfLogs(sql, seenSeqs),
  ]);
  const judged: Judged[] = [];
  for (const log of logs) {
    const state = { log, rows: rowsOf(log.project), hashes: hashesOf(log.project) };
    judged.push(await judgePushes(sql, context, byProject.get(log.project) ?? [], state));
  }

  const grown = judged.filter(({ landed }) => landed.length > 0);
  for (const { log, landed } of grown) dropStage(sql, log, log.seq - landed.length);
  writeEntries(sql, ...grown.map(({ log, landed }): [number, CheckedEntry[]] => [log.id, landed]));
  writeRows(sql, ...grown.map(({ log, changed }): [number, Rows] => [log.id, changed]));
  const appended = new Map<string, Appended>();
  for (const { log, landed, changed, refusals, members } of judged) {
    const erasures = erasuresIn(landed);
    rememberDevices(sql, changed);
    log.bytes -= await erase(sql, log.id, erasures);
    const entries = landed.map(({ entry }) => entry);
    appended.set(log.project, { log, entries, erased: erasures.length > 0, refusals, members });
  }
  saveLog(sql, ...grown.map(({ log }) => log));
  return appended;
}
