import { hashFields } from "@openmates/crypto";
import { fail, type Mailbox, type MailRequest } from "@openmates/protocol";
import { type Caller, type Context, openAsMember } from "./access.ts";

const MOST_BOXES_PER_DEVICE = 100;
const CLOSED: Mailbox = { open: false, answer: null };

/** Serves a mailbox. Without its ticket nobody can tell a box, or its log, from a missing one. */
export async function mail(context: Context, caller: Caller, project: string, request: MailRequest): Promise<Mailbox> {
  const { database } = context;
  const now = context.now();
  const box = hashFields("mailbox", project, request.ticket);
  if (request.action === "open") await openAsMember(context, caller, project);
  if (request.action !== "read") {
    await database.transaction(async (sql) => {
      if (request.action === "open") {
        sql.run("DELETE FROM mailboxes WHERE expires <= ?1", now);
        const held = await sql.query("SELECT 1 FROM mailboxes WHERE opener = ?1", caller.device);
        if (held.length >= MOST_BOXES_PER_DEVICE) {
          fail("LIMIT_EXCEEDED", `A device can have at most ${MOST_BOXES_PER_DEVICE} open codes.`);
        }
        const values = [box, caller.device, now + request.seconds];
        sql.run("INSERT INTO mailboxes VALUES (?1, ?2, ?3, NULL) ON CONFLICT DO NOTHING", ...values);
      } else if (request.action === "answer") {
        sql.run("UPDATE mailboxes SET answer = ?2 WHERE box = ?1 AND answer IS NULL", box, request.answer);
      } else {
        sql.run("DELETE FROM mailboxes WHERE box = ?1 AND opener = ?2", box, caller.device);
      }
    });
  }
  const [found] = await database.query<Pick<Mailbox, "answer">>(
    "SELECT answer FROM mailboxes WHERE box = ?1 AND expires > ?2",
    ...[box, now],
  );
  return found ? { open: true, answer: found.answer } : CLOSED;
}

/** The account log that the caller, a recovery phrase, signed when it was made. */
export async function home({ database }: Context, caller: Caller): Promise<string | null> {
  const [found] = await database.query<{ project: string }>(
    "SELECT project FROM homes WHERE device = ?1",
    caller.device,
  );
  return found?.project ?? null;
}
