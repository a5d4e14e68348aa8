import { randomBytes, toHex } from "@openmates/crypto";
import { accountId, fail, hasCode, type Mailbox, OpenMatesError, provenDevice, type Role } from "@openmates/protocol";
import type { Invitation } from "../account/catalog.ts";
import { admitDevice } from "../account/devices.ts";
import { reconcile } from "../account/reconcile.ts";
import type { Project } from "../project.ts";
import type { Session } from "../session.ts";
import { type Answer, openAnswer } from "./answer.ts";
import { encodeCode, receiptFor, SECRET_BYTES, ticketOf } from "./code.ts";
import { callMail } from "./mailbox.ts";
import { freeMemberName } from "./members.ts";

export const INVITATION_SECONDS = 24 * 60 * 60;
export const PAIRING_SECONDS = 10 * 60;

export interface InvitationInfo {
  invite_id: string;
  /** Null for a pairing code. */
  role: Role | null;
  created_at: number;
  expires_at: number;
}

export function presentInvitation(invitation: Invitation): InvitationInfo {
  const { role = null, createdAt, expires } = invitation;
  return { invite_id: ticketOf(invitation).slice(0, 8), role, created_at: createdAt, expires_at: expires };
}

export function requireSharedRelay(isEmbedded: boolean, what: string): void {
  if (!isEmbedded) return;
  fail(
    "NOT_CONFIGURED",
    `${what} is stored only on this computer, where no other can reach it. To share it:\n` +
      "  1. On a machine that all can reach, run: openmates relay serve   (for TLS, see docs/relay.md)\n" +
      "  2. Here, with the address and token that it prints, run: openmates relay use URL --token TOKEN\n" +
      "  3. Run this command again.",
  );
}

/** Opens a mailbox at the log's relay, and remembers the code until it is answered. With no role, it pairs a device. */
export async function invite(log: Project, seconds: number, role?: Role): Promise<InvitationInfo & { code: string }> {
  const { session } = log;
  const createdAt = session.now();
  const kind = role ? "invitation" : "pairing";
  const secret = toHex(randomBytes(SECRET_BYTES));
  const { transport } = await log.link();
  const { relay } = log;
  const invitation: Invitation = { kind, secret, log: log.id, relay, role, createdAt, expires: createdAt + seconds };
  await callMail(transport, invitation, { action: "open", seconds });
  const { first } = await session.updateCatalog((catalog) => {
    catalog.invitations = [...(catalog.invitations ?? []), invitation];
    return catalog.proof;
  });
  const head = await log.local.read((replica) => replica.log.head());
  const code = encodeCode({ kind, secret, log: log.id, head, url: relay.url, first: role ? undefined : first });
  return { code, ...presentInvitation(invitation) };
}

async function callBox(session: Session, invitation: Invitation, action: "read" | "close"): Promise<Mailbox> {
  return callMail(await session.transport(invitation.relay), invitation, { action });
}

/** A newcomer knows only the relay in the code, and would never see an admission on another. */
function requireUnmoved({ relay, name }: Project, invitation: Invitation): void {
  if (relay.url === invitation.relay.url) return;
  fail("INVALID_INPUT", `It leads to the relay that ${name} has left, so make a new one.`);
}

/** Ends a code. Forgetting it is what counts: closing the box only lets its holder know. */
export async function withdraw(session: Session, invitation: Invitation): Promise<void> {
  try {
    await callBox(session, invitation, "close");
  } catch (error) {
    if (!hasCode(error, "RELAY_UNREACHABLE", "PROJECT_NOT_FOUND")) throw error;
  } finally {
    await session.updateCatalog((catalog) => {
      catalog.invitations = catalog.invitations?.filter(({ secret }) => secret !== invitation.secret);
    });
  }
}

async function admitMember(project: Project, invitation: Invitation, role: Role, answer: Answer): Promise<void> {
  const { proof } = answer;
  const account = accountId(proof.first);
  let name: string | undefined;
  await project.land(
    async (view) => {
      requireUnmoved(project, invitation);
      name = await freeMemberName(view, answer.name, account);
      return [
        { type: "change", change: { type: "member.add", account, role } },
        { type: "device", proof, receipt: receiptFor(invitation, provenDevice(proof)) },
        { type: "record", kind: "profile", id: account, value: { name } },
      ];
    },
    ["code", invitation.secret],
  );
  if (name) project.session.notify("info", `${name} has joined ${project.name} as ${role}.`);
}

async function admitAnswer(session: Session, invitation: Invitation): Promise<boolean> {
  const log = await session.openById(invitation.log);
  requireUnmoved(log, invitation);
  const { open, answer: sealed } = await callBox(session, invitation, "read");
  if (open && !sealed) return false;
  if (!sealed) return true;
  const answer =
    openAnswer(invitation, sealed) ??
    fail("INVALID_INPUT", "Its answer was not made with the code, so the relay may have swapped it.");
  if (invitation.role) await admitMember(log, invitation, invitation.role, answer);
  else {
    await log.sync();
    requireUnmoved(log, invitation);
    await admitDevice(log, invitation, answer);
    // Before the box closes, so that the new device finds its projects ready.
    await reconcile(session);
  }
  return true;
}

/** Admits whoever has answered a code, and drops the code once it is used, expired or refused. */
export async function attendInvitation(session: Session, invitation: Invitation): Promise<void> {
  const { invite_id } = presentInvitation(invitation);
  try {
    if (session.now() >= invitation.expires) session.notify("info", `The code ${invite_id} has expired.`);
    else if (!(await admitAnswer(session, invitation))) return;
  } catch (error) {
    const refused = ["FORBIDDEN", "ALREADY_EXISTS", "INVALID_INPUT", "INVALID_COMMIT", "LIMIT_EXCEEDED"];
    if (!(error instanceof OpenMatesError) || !refused.includes(error.code)) throw error;
    session.notify("warning", `Nobody was admitted by the code ${invite_id}, and it is withdrawn. ${error.message}`);
  }
  await withdraw(session, invitation);
}
