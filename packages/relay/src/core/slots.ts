import { fail, LIMITS } from "@openmates/protocol";
import { openAsMember, type RelayContext, type Requester } from "./access.ts";
import { SLOT_SECONDS } from "./sweep.ts";

const SLOTS_PER_DEVICE = 32;
const VALUES_PER_REPLY = 100;

/** Replaces the requester's value in a slot, or with no bytes empties it. Its least recently written slots make room. */
export async function putSlot(
  context: RelayContext,
  requester: Requester,
  project: string,
  slot: string,
  bytes: Uint8Array,
): Promise<void> {
  if (bytes.length > LIMITS.slotBytes) fail("LIMIT_EXCEEDED", `A slot holds at most ${LIMITS.slotBytes} bytes.`);
  const own = [(await openAsMember(context, requester, project)).id, requester.device];
  const now = context.now();
  await context.database.transaction(
    async (sql) => {
      sql.run("DELETE FROM slots WHERE log = ?1 AND device = ?2 AND slot = ?3", ...own, slot);
      if (bytes.length === 0) return sql.scrub();
      sql.run(
        `DELETE FROM slots WHERE log = ?1 AND device = ?2 AND slot NOT IN
        (SELECT slot FROM slots WHERE log = ?1 AND device = ?2 ORDER BY expires DESC LIMIT ${SLOTS_PER_DEVICE - 1})`,
        ...own,
      );
      const expires = now + SLOT_SECONDS;
      sql.run("INSERT INTO slots VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING", ...own, slot, expires, bytes);
    },
    { durable: false },
  );
}

/** Each device's value in a slot, the newest first. */
export async function readSlot(
  context: RelayContext,
  requester: Requester,
  project: string,
  slot: string,
): Promise<Uint8Array[]> {
  const rows = await context.database.query<{ bytes: Uint8Array }>(
    `SELECT bytes FROM slots WHERE log = ?1 AND slot = ?2 AND expires > ?3 ORDER BY expires DESC LIMIT ${VALUES_PER_REPLY}`,
    ...[(await openAsMember(context, requester, project)).id, slot, context.now()],
  );
  return rows.map(({ bytes }) => bytes);
}
