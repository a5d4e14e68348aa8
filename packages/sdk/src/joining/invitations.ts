import { randomBytes, toHex } from "@openmates/crypto";
import { fail, type Mailbox, type Role, suggest } from "@openmates/protocol";
import { type Code, callMail, encodeCode, SECRET_BYTES, ticketOf } from "../codes/code.ts";
import { memberName, rosterOf } from "../people/roster.ts";
import type { Invitation } from "../project/catalog.ts";
import { offerPhrase } from "../project/phrase-offer.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { ignoring } from "../util/ignoring.ts";
import { pause } from "../util/pause.ts";

export const INVITATION_SECONDS = 24 * 60 * 60;
export const PAIRING_SECONDS = 10 * 60;
const POLL_MS = 500;

/** A code that this computer made. */
export interface InvitationInfo {
  /** Names the code without giving it away. */
  invite_id: string;
  /** What the newcomer may do. Null for a pairing code. */
  role: Role | null;
  /** Set if an open board or a runner admits whoever answers it. */
  unattended?: boolean;
  /** Unix seconds. */
  created_at: number;
  /** When it ends, in Unix seconds. */
  expires_at: number;
}

/** An invitation that was just made. */
export interface NewInvitation extends InvitationInfo {
  /** Give it to the newcomer privately: it admits whoever answers first. */
  code: string;
  /** The same for a browser: it opens the app, and is as secret. Null if the project has no app, and for an owner. */
  link: string | null;
  /** The name of the member whose seat the newcomer takes, if there is one. */
  replaces?: string;
}

export const invitationId = (invitation: Invitation): string => ticketOf(invitation).slice(0, 8);

/** The codes that this device made and that are still open: all, or those of one log. */
export async function openInvitations(session: Session, log?: string): Promise<Invitation[]> {
  const { invitations = [] } = await session.catalog();
  return invitations.filter((invitation) => !log || invitation.log === log);
}

export function presentInvitation(invitation: Invitation): InvitationInfo {
  const { role = null, unattended, createdAt, expires } = invitation;
  return {
    invite_id: invitationId(invitation),
    role,
    ...(unattended && { unattended }),
    created_at: createdAt,
    expires_at: expires,
  };
}

export function requireSharedRelay(isEmbedded: boolean, what: string): void {
  if (!isEmbedded) return;
  fail(
    "NOT_CONFIGURED",
    `${what} is stored only on this computer, where no other can reach it. ` +
      "To share it, serve a relay on a machine that all can reach (see docs/relay.md), move there, and try again.",
    suggest("To move, with the address and token that the relay prints", "relay.use", { url: null, token: null }),
  );
}

/** With no role, a code pairs a device. With the app's address, it has a link. */
type Terms = Pick<Invitation, "role" | "unattended" | "access" | "replaces"> & { appUrl?: string };

/** Opens a mailbox at the log's relay, and remembers the code until it is answered. */
export async function invite(log: Project, seconds: number, { appUrl, ...terms }: Terms): Promise<NewInvitation> {
  const { session } = log;
  const { role } = terms;
  const createdAt = session.now();
  const kind = role ? "invitation" : "pairing";
  const secret = toHex(randomBytes(SECRET_BYTES));
  const linkSecret = appUrl && toHex(randomBytes(SECRET_BYTES));
  const transport = await log.transport();
  const { relay } = log;
  const head = await log.head();
  const expires = createdAt + seconds;
  const invitation: Invitation = { kind, secret, linkSecret, log: log.id, head, relay, ...terms, createdAt, expires };
  await callMail(transport, invitation, { action: "open", seconds });
  const isAlone = Object.keys(await log.local.read(rosterOf)).length === 1;
  if (role && isAlone && (await openInvitations(session)).length === 0) await offerPhrase(session);
  const { first } = await session.updateCatalog((catalog) => {
    catalog.invitations = [...(catalog.invitations ?? []), invitation];
    return catalog.proof;
  });
  const code: Code = { kind, secret, log: log.id, head, url: relay.url, first: role ? undefined : first };
  const link = linkSecret ? `${appUrl}#${encodeCode({ ...code, secret: linkSecret, ticket: ticketOf(code) })}` : null;
  const { replaces: seat } = terms;
  const replaces = seat && (await log.local.read((view) => memberName(view, seat)));
  return { code: encodeCode(code), link, ...(replaces && { replaces }), ...presentInvitation(invitation) };
}

export async function callBox(session: Session, invitation: Invitation, action: "read" | "close"): Promise<Mailbox> {
  return callMail(await session.transport(invitation.relay), invitation, { action });
}

/** Ends a code. Forgetting it is what counts, so that comes first: closing the box only lets its holder know. */
export async function withdraw(session: Session, invitation: Invitation, { close = true } = {}): Promise<undefined> {
  await session.updateCatalog((catalog) => {
    catalog.invitations = catalog.invitations?.filter(({ secret }) => secret !== invitation.secret);
  });
  if (close) await callBox(session, invitation, "close").catch(ignoring("RELAY_UNREACHABLE", "PROJECT_NOT_FOUND"));
}

/** Repeats `step` until it is true, through any outage. */
export async function poll(step: () => Promise<boolean>, signal?: AbortSignal): Promise<void> {
  for (;;) {
    signal?.throwIfAborted();
    if (await step().catch(ignoring("RELAY_UNREACHABLE"))) return;
    await pause(POLL_MS);
  }
}
