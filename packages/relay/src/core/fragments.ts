import { fail, LIMITS } from "@openmates/protocol";
import { type RelayContext, type Requester, requireKnown } from "./access.ts";

// A fragment rests in a slot that belongs to no log, named `DEVICE/UPLOAD/OFFSET`, and expires as any slot does. A table
// of their own would need a migration, after which 0.1.0 could not open a state folder that it shares with this version.
const NO_LOG = 0;
const UNDER = `log = ${NO_LOG} AND slot >= ?1 AND slot < ?2`;
const under = (prefix: string): [from: string, to: string] => [`${prefix}/`, `${prefix}0`];

/** Longer than the largest request takes on the thinnest link that clients put up with. */
const LIFETIME_SECONDS = 12 * 60 * 60;
const BYTES_PER_DEVICE = 4 * LIMITS.replyBytes;
/** What a fragment counts for besides its bytes, which bounds their number. */
const ROW_BYTES = 4000;

/** Where some bytes belong in a request that travels in fragments. */
export interface Fragment {
  /** 16 random bytes, as hex, that the sender picks. */
  upload: string;
  offset: number;
}

/** Keeps part of a request until the rest has come. The device's most neglected uploads make room. */
export async function putFragment(
  { database, now }: RelayContext,
  requester: Requester,
  { upload, offset }: Fragment,
  bytes: Uint8Array,
): Promise<void> {
  if (offset + bytes.length > LIMITS.replyBytes) fail("LIMIT_EXCEEDED", "The fragment lies past the largest request.");
  await requireKnown(database, requester);
  const { device } = requester;
  await database.transaction(
    async (sql) => {
      sql.run(
        `INSERT INTO slots VALUES (${NO_LOG}, ?1, ?2, ?3, ?4)
        ON CONFLICT (log, slot, device) DO UPDATE SET bytes = excluded.bytes`,
        ...[device, `${device}/${upload}/${offset}`, now() + LIFETIME_SECONDS, bytes],
      );
      const uploads = await sql.query<{ upload: string; size: number; count: number }>(
        `SELECT upload, SUM(size) AS size, COUNT(*) AS count FROM
        (SELECT substr(slot, 66, 32) AS upload, length(bytes) AS size, expires FROM slots WHERE ${UNDER}) AS fragments
        GROUP BY upload ORDER BY upload = ?3 DESC, MAX(expires) DESC`,
        ...[...under(device), upload],
      );
      let held = 0;
      for (const { upload, size, count } of uploads) {
        held += size + count * ROW_BYTES;
        if (held > BYTES_PER_DEVICE) sql.run(`DELETE FROM slots WHERE ${UNDER}`, ...under(`${device}/${upload}`));
      }
    },
    { durable: false },
  );
}

/** The whole request that ends with `last`. Its fragments are dropped. */
export async function joinFragments(
  { database }: RelayContext,
  { device }: Requester,
  { upload, offset }: Fragment,
  last: Uint8Array,
): Promise<Uint8Array> {
  const take = `DELETE FROM slots WHERE ${UNDER} RETURNING slot, bytes`;
  const rows = await database.transaction(
    (sql) => sql.query<{ slot: string; bytes: Uint8Array }>(take, ...under(`${device}/${upload}`)),
    { durable: false },
  );
  const fragments = rows.map(({ slot, bytes }) => ({ start: Number(slot.split("/")[2]), bytes }));
  const whole = new Uint8Array(offset + last.length);
  let filled = 0;
  // They overlap where the sender took an answer for lost, and went on with smaller ones.
  for (const { start, bytes } of fragments.sort((a, b) => a.start - b.start)) {
    if (start > filled || start > offset) break;
    whole.set(bytes.subarray(0, offset - start), start);
    filled = Math.max(filled, start + bytes.length);
  }
  // An earlier try of this very call may have taken them, so this is no refusal.
  if (filled < offset) fail("RELAY_UNREACHABLE", "The relay no longer has the start of a large request. Try again.");
  whole.set(last, offset);
  return whole;
}
