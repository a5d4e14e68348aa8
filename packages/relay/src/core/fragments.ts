import { fail, LIMITS } from "@openmates/protocol";
import { type RelayContext, type Requester, requireKnown } from "./access.ts";

/** Longer than the largest request takes on the thinnest link that clients put up with. */
const LIFETIME_SECONDS = 12 * 60 * 60;
const BYTES_PER_DEVICE = 4 * LIMITS.replyBytes;
/** What a fragment counts for at least, which bounds their number. */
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
        `INSERT INTO fragments VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (device, upload, start)
        DO UPDATE SET size = excluded.size, bytes = excluded.bytes`,
        ...[device, upload, offset, Math.max(bytes.length, ROW_BYTES), now() + LIFETIME_SECONDS, bytes],
      );
      const uploads = await sql.query<{ upload: string; size: number }>(
        `SELECT upload, CAST(SUM(size) AS BIGINT) AS size FROM fragments WHERE device = ?1
        GROUP BY upload ORDER BY upload = ?2 DESC, MAX(expires) DESC`,
        ...[device, upload],
      );
      let held = 0;
      for (const { upload, size } of uploads) {
        held += size;
        if (held > BYTES_PER_DEVICE) sql.run("DELETE FROM fragments WHERE device = ?1 AND upload = ?2", device, upload);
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
  const fragments = await database.transaction(
    (sql) =>
      sql.query<{ start: number; bytes: Uint8Array }>(
        "DELETE FROM fragments WHERE device = ?1 AND upload = ?2 RETURNING start, bytes",
        ...[device, upload],
      ),
    { durable: false },
  );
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

export function expireFragments({ database, now }: RelayContext): Promise<void> {
  return database.transaction(async (sql) => sql.run("DELETE FROM fragments WHERE expires <= ?1", now()), {
    durable: false,
  });
}
