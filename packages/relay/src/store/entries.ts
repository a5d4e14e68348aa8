import {
  blobsOf,
  type CheckedEntry,
  type Entry,
  erasedBy,
  LIMITS,
  type LifecycleRow,
  ownerOf,
  type PartOwner,
} from "@openmates/protocol";
import { inserter, type Sql, type SqlTransaction, type SqlValue } from "./database.ts";

const insertEntries = inserter("entries (log, seq, size, part_count, hash, received_at, signature, body)");
const insertLifecycle = inserter("lifecycle (log, seq, change, task, from_status, to_status)");
const insertParts = inserter("parts (log, seq, slot, change, subject, item, bytes)");
const insertBlobNames = inserter("blob_names (log, subject, item, hash, seq, change)", "ON CONFLICT DO NOTHING");

export function entrySize({ commit, signature, parts }: Pick<Entry, "commit" | "signature" | "parts">): number {
  return parts.reduce((size, part) => size + (part?.length ?? 0), commit.length + signature.length);
}

export function writeEntries(sql: SqlTransaction, ...logs: [log: number, checked: CheckedEntry[]][]): void {
  const entries: SqlValue[][] = [];
  const lifecycle: SqlValue[][] = [];
  const sealedParts: SqlValue[][] = [];
  const blobNames: SqlValue[][] = [];
  const placed = logs.flatMap(([log, checked]) => checked.map((one) => [log, one] as const));
  for (const [log, { entry, commit, parts }] of placed) {
    const { seq, hash, receivedAt, signature } = entry;
    entries.push([log, seq, entrySize(entry), entry.parts.length, hash, receivedAt, signature, entry.commit]);
    for (const { change, task, from, to } of entry.lifecycle) lifecycle.push([log, seq, change, task, from, to]);
    let slot = 0;
    for (const [index, change] of commit.changes.entries()) {
      const { subject, item } = ownerOf(change);
      for (const part of parts[index] ?? []) {
        if (part) sealedParts.push([log, seq, slot, index, subject, item, part]);
        slot++;
      }
      for (const blob of blobsOf(change)) blobNames.push([log, subject, item, blob.hash, seq, index]);
    }
  }
  insertEntries(sql, entries);
  insertLifecycle(sql, lifecycle);
  insertParts(sql, sealedParts);
  insertBlobNames(sql, blobNames);
}

/** How many of the first items make one page. */
export function pageLength(sizes: number[]): number {
  let count = 0;
  for (let bytes = 0; count < Math.min(sizes.length, LIMITS.pageEntries) && bytes < LIMITS.pageBytes; count++) {
    bytes += sizes[count] as number;
  }
  return count;
}

const IN_RANGE = "WHERE log = ?1 AND seq > ?2 AND seq <= ?3";

/** A page of the entries after `after`, up to `upTo`. */
export async function readEntries(sql: Sql, log: number, after: number, upTo: number): Promise<Entry[]> {
  let last = Math.min(upTo, after + LIMITS.pageEntries);
  if (last <= after) return [];
  if (last > after + 1) {
    const select = `SELECT seq, size FROM entries ${IN_RANGE} ORDER BY seq`;
    const sizes = await sql.query<{ seq: number; size: number }>(select, log, after, last);
    last = sizes[pageLength(sizes.map(({ size }) => size)) - 1]?.seq ?? last;
  }
  const [found, lifecycle, parts] = await Promise.all([
    sql.query<Omit<Entry, "lifecycle" | "parts"> & { partCount: number }>(
      `SELECT seq, hash, received_at AS "receivedAt", body AS "commit", signature, part_count AS "partCount"
      FROM entries ${IN_RANGE} ORDER BY seq`,
      ...[log, after, last],
    ),
    sql.query<LifecycleRow & { seq: number }>(
      `SELECT seq, change, task, from_status AS "from", to_status AS "to" FROM lifecycle ${IN_RANGE} ORDER BY seq, change`,
      ...[log, after, last],
    ),
    sql.query<{ seq: number; slot: number; bytes: Uint8Array }>(
      `SELECT seq, slot, bytes FROM parts ${IN_RANGE}`,
      ...[log, after, last],
    ),
  ]);
  const entries = new Map<number, Entry>();
  for (const { seq, hash, receivedAt, commit, signature, partCount } of found) {
    entries.set(seq, { seq, hash, receivedAt, commit, signature, lifecycle: [], parts: Array(partCount).fill(null) });
  }
  for (const { seq, change, task, from, to } of lifecycle) entries.get(seq)?.lifecycle.push({ change, task, from, to });
  for (const { seq, slot, bytes } of parts) {
    const entry = entries.get(seq);
    if (entry) entry.parts[slot] = bytes;
  }
  return [...entries.values()];
}

/** A deletion and its place. A record can be written again afterwards, and those parts stay. */
export interface Erasure extends PartOwner {
  seq: number;
  change: number;
}

export function erasuresIn(checked: CheckedEntry[]): Erasure[] {
  return checked.flatMap(({ entry: { seq }, commit }) =>
    commit.changes.flatMap((header, change) => {
      const owner = erasedBy(header);
      return owner ? [{ ...owner, seq, change }] : [];
    }),
  );
}

type Sized = { size: number };

/** Erases parts, and marks blobs for `reapBlobs`. Returns the bytes that this frees. */
export async function erase(sql: SqlTransaction, log: number, erasures: Erasure[]): Promise<number> {
  const results = erasures.flatMap(({ subject, item, seq, change }) => {
    const owner = item ? [log, subject, item] : [log, subject];
    const owned = `log = ?1 AND subject = ?2 ${item ? "AND item = ?3" : ""}`;
    // `+ 0` keeps the planner off the primary key, by which it would scan the whole log.
    const earlier = `${owned} AND (seq + 0, change) < (?${owner.length + 1}, ?${owner.length + 2})`;
    const unnamed = `${owned} AND state <> 'erased' AND NOT ${IS_NAMED}`;
    sql.scrub();
    return [
      sql.query<Sized>(`DELETE FROM parts WHERE ${earlier} RETURNING length(bytes) AS size`, ...owner, seq, change),
      sql.query(`DELETE FROM blob_names WHERE ${earlier}`, ...owner, seq, change),
      sql.query<Sized>(`UPDATE blobs SET state = 'erased' WHERE ${unnamed} RETURNING size`, ...owner),
    ];
  });
  return (await Promise.all(results)).flat().reduce((freed, { size }) => freed + size, 0);
}

/** Whether a commit names this row of `blobs`. */
export const IS_NAMED = `EXISTS (SELECT 1 FROM blob_names AS names WHERE names.log = blobs.log
  AND names.subject = blobs.subject AND names.item = blobs.item AND names.hash = blobs.hash)`;
