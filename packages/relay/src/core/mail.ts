import { hashFields } from "@openmates/crypto";
import { fail, type Mailbox, type MailRequest } from "@openmates/protocol";
import { openAsComputer, type RelayContext, type Requester } from "./access.ts";

const MOST_BOXES_PER_DEVICE = 100;
const CLOSED: Mailbox = { open: false, answer: null };

/** Serves a mailbox. Without its ticket nobody can tell a box, or its log, from a missing one. */
export async function mail(
  context: RelayContext,
  requester: Requester,
  project: string,
  request: MailRequest,
): Promise<Mailbox> {
  const { database } = context;
  const now = context.now();
  const box = hashFields("mailbox", project, request.ticket);
  if (request.action === "open") await openAsComputer(context, requester, project, "make a code");
  if (request.action !== "read") {
    await database.transaction(async (sql) => {
      if (request.action === "open") {
        // Others' boxes are left to the sweep, which does not go by one reading of the clock.
        sql.run("DELETE FROM mailboxes WHERE opener = ?1 AND expires <= ?2", requester.device, now);
        const held = await sql.query("SELECT 1 FROM mailboxes WHERE opener = ?1", requester.device);
        if (held.length >= MOST_BOXES_PER_DEVICE) {
          fail("LIMIT_EXCEEDED", `A device can have at most ${MOST_BOXES_PER_DEVICE} open codes.`);
        }
        const values = [box, requester.device, now + request.seconds];
        sql.run("INSERT INTO mailboxes VALUES (?1, ?2, ?3, NULL) ON CONFLICT DO NOTHING", ...values);
      } else if (request.action === "answer") {
        sql.run("UPDATE mailboxes SET answer = ?2 WHERE box = ?1 AND answer IS NULL", box, request.answer);
      } else {
        sql.run("DELETE FROM mailboxes WHERE box = ?1 AND opener = ?2", box, requester.device);
      }
    });
  }
  const [found] = await database.query<Pick<Mailbox, "answer">>(
    "SELECT answer FROM mailboxes WHERE box = ?1 AND expires > ?2",
    ...[box, now],
  );
  return found ? { open: true, answer: found.answer } : CLOSED;
}

/** The account log that the requester, a recovery phrase, signed when it was made. */
export async function home({ database }: RelayContext, requester: Requester): Promise<string | null> {
  const [found] = await database.query<{ project: string }>(
    "SELECT project FROM homes WHERE device = ?1",
    requester.device,
  );
  return found?.project ?? null;
}
