import { fail, type Head, hasCode, isFuture, type Role, suggest } from "@openmates/protocol";
import { findAccountLog } from "../account/account-log.ts";
import { admitDevice } from "../account/devices.ts";
import { reconcile } from "../account/reconcile.ts";
import { type Newcomer, readNewcomer } from "../codes/answer.ts";
import { sameConfirmation } from "../codes/code.ts";
import type { Invitation } from "../project/catalog.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { Session } from "../project/session.ts";
import { settledNow } from "../project/settled-now.ts";
import { intentId } from "../project/writing.ts";
import type { ProjectView } from "../replica/view.ts";
import { ignoring } from "../util/ignoring.ts";
import {
  callBox,
  type InvitationInfo,
  invitationId,
  openInvitations,
  poll,
  presentInvitation,
  withdraw,
} from "./invitations.ts";
import { lossesOfAccess, lossSince } from "./lost-access.ts";
import { admitMember, onceFor } from "./newcomer.ts";

const REFUSALS = ["FORBIDDEN", "ALREADY_EXISTS", "INVALID_INPUT", "INVALID_COMMIT", "LIMIT_EXCEEDED"] as const;

/** Someone who was let in. */
export interface Admission {
  /** The person's name, or the device's. */
  name: string;
  /** Null for one of your own devices. */
  role: Role | null;
  /** The project's name. Null for one of your own devices. */
  project: string | null;
}

/** Version 0.1.0 stored no head with a code. It gets the replica's, or the one before a loss that is dated later. */
async function withHead(log: Project, invitation: Invitation): Promise<Invitation & { head: Head }> {
  if (invitation.head) return { ...invitation, head: invitation.head };
  const head = await log.local.read(async (view) => {
    const loss = (await lossesOfAccess(view)).find(({ time }) => time >= invitation.createdAt);
    return loss ? { seq: loss.seq - 1, hash: (await view.log.hashAt(loss.seq - 1)) as string } : view.head();
  });
  await log.session.updateCatalog(({ invitations = [] }) => {
    for (const stored of invitations) if (stored.secret === invitation.secret) stored.head ??= head;
  });
  return { ...invitation, head };
}

async function requireStanding(log: Project, view: ProjectView, invitation: Invitation & { head: Head }) {
  const { relay, head, replaces } = invitation;
  // A newcomer knows only the relay in the code, and would never see an admission on another.
  if (log.relay.url !== relay.url)
    fail("INVALID_INPUT", `It leads to the relay that ${log.name} has left, so make a new one.`);
  const reason = await view.shutOut();
  if (reason) fail("FORBIDDEN", reason);
  // Its own admission removes a member, and what follows that must still be finished.
  if (replaces && (await view.log.landed(view.account, await intentId(view, onceFor(invitation))))) return;
  const loss = await lossSince(view, head);
  if (loss) fail("FORBIDDEN", `It was open when ${loss}, so make a new one.`);
}

/** Runs `step`. If that shows that the code can admit nobody, it is withdrawn, and the user is told why. */
async function orWithdraw<T>(session: Session, invitation: Invitation, step: () => Promise<T>): Promise<T | undefined> {
  try {
    return await step();
  } catch (error) {
    if (!hasCode(error, ...REFUSALS)) throw error;
    const id = invitationId(invitation);
    session.notify("warning", `Nobody was admitted by the code ${id}, and it is withdrawn. ${error.message}`);
    await withdraw(session, invitation);
  }
}

/** A code that is dated in the future would last longer than its maker chose. */
const isInDate = ({ createdAt, expires }: Invitation, now: number): boolean =>
  now < expires && !isFuture(createdAt, now);

/** Whether a code that is out of date is so for good, and not by a wrong clock. */
async function hasExpired(session: Session, invitation: Invitation): Promise<boolean> {
  if (session.now() >= invitation.expires && (await settledNow(session)) < invitation.expires) return false;
  // The relay turns away a clock that is not like its own. A clock that is far behind also fails its certificate.
  const { expires } = invitation;
  return callBox(session, invitation, "read").then(
    () => true,
    (error) => {
      if (!hasCode(error, "RELAY_UNREACHABLE")) throw error;
      return session.now() >= expires;
    },
  );
}

/** The code's answer, if it has one. It admits nobody, and drops a code that has ended. */
function readAnswer(session: Session, stored: Invitation): Promise<Newcomer | undefined> {
  return orWithdraw(session, stored, async () => {
    if (!isInDate(stored, session.now())) {
      if (!(await hasExpired(session, stored))) return undefined;
      session.notify("info", `The code ${invitationId(stored)} has expired.`);
      return withdraw(session, stored);
    }
    const log = await session.openById(stored.log);
    const invitation = await withHead(log, stored);
    await log.local.read((view) => requireStanding(log, view, invitation));
    const { open, answer } = await callBox(session, invitation, "read");
    if (!answer) return open ? undefined : withdraw(session, invitation);
    return (
      readNewcomer(invitation, answer) ??
      fail("INVALID_INPUT", "Its answer was not made with the code, so the relay may have swapped it.")
    );
  });
}

/** Lets in whoever gave `answer`. Undefined if the code turns out to have ended. */
async function admit(session: Session, { secret }: Invitation, answer: Newcomer): Promise<Admission | undefined> {
  const stored = (await openInvitations(session)).find((open) => open.secret === secret);
  if (!stored) return undefined;
  return orWithdraw(session, stored, async () => {
    const log = await session.openById(stored.log);
    const invitation = await withHead(log, stored);
    const check = (view: ProjectView): Promise<void> => requireStanding(log, view, invitation);
    const { role } = invitation;
    let admission: Admission = { name: answer.name, role: null, project: null };
    if (role) admission = { name: await admitMember(log, invitation, role, answer, check), role, project: log.name };
    else {
      await log.sync();
      await log.local.read(check);
      await admitDevice(log, invitation, answer);
      // Before the box closes, so that the new device finds its projects ready.
      await reconcile(session);
    }
    // The box closes first: if this is cut short, the next command does it, and the newcomer is not left waiting.
    await callBox(session, invitation, "close");
    await withdraw(session, invitation, { close: false });
    return admission;
  });
}

/** Admits whoever has answered a code. An owner is never admitted this way, nor anyone if `admits` is false. */
export async function attendInvitation(session: Session, invitation: Invitation, admits = true): Promise<void> {
  const answer = await readAnswer(session, invitation);
  if (!answer) return;
  const id = invitationId(invitation);
  const who = `Someone called "${answer.name}" has answered the code ${id}`;
  if (admits && invitation.role !== "owner") await admit(session, invitation, answer);
  else if (session.actsOnlyWhenAsked)
    session.onAnswer?.({ invite_id: id, role: invitation.role ?? null, answered_by: answer.name, log: invitation.log });
  else if (invitation.role === "owner")
    session.notifyOnce(
      "info",
      `${who}, to be an owner.`,
      suggest("With the code that they see, run", "projects.admit", { code: null }),
    );
}

/** Admits whoever answers this device's code `id` for a log, and waits until that code is used or ends. */
export function waitForAnswer({ session, signal }: Context, log: string, id: string): Promise<void> {
  return poll(async () => {
    const open = (await openInvitations(session, log)).find((invitation) => invitationId(invitation) === id);
    if (open) await attendInvitation(session, open);
    return !open;
  }, signal);
}

/** Admits one newcomer: the one who is shown `typed`, or for less than an owner, the one who answered that id. */
export async function admitByCode(session: Session, typed: string): Promise<Admission> {
  let outage: unknown;
  for (const invitation of await openInvitations(session)) {
    const isNamed = invitationId(invitation) === typed.trim().toLowerCase();
    if (isNamed && invitation.role === "owner")
      fail("FORBIDDEN", "An owner is admitted only with the code that their computer shows. Ask them for it.");
    // Another invitation's relay may be down.
    const answer = await readAnswer(session, invitation).catch((error) => {
      outage = error;
    });
    if (!answer || !(isNamed || sameConfirmation(typed, answer.confirmation))) continue;
    return (await admit(session, invitation, answer)) ?? fail("INVALID_STATE", "That invitation has ended.");
  }
  if (outage) throw outage;
  return fail(
    "NOT_FOUND",
    "Nobody who waits to be admitted by this computer has that code. If it is typed right, someone else may have " +
      "answered first.",
    suggest("See who", "projects.invites"),
  );
}

/** Withdraws the log's codes that have ended, by what the replica now holds. */
export async function dropEndedCodes(log: Project): Promise<void> {
  for (const stored of await openInvitations(log.session, log.id)) {
    const invitation = await withHead(log, stored);
    await orWithdraw(log.session, stored, () => log.local.read((view) => requireStanding(log, view, invitation)));
  }
}

/** A code that has not been used up yet. */
export interface OpenInvite extends InvitationInfo {
  /** The name that whoever answered it gave, which proves nothing. Null with no answer, or with the relay out of reach. */
  answered_by: string | null;
}

/** This computer's open invitations to a project, and then its pairing codes. */
export async function listCodes(project: Project): Promise<OpenInvite[]> {
  const { session } = project;
  const codes: OpenInvite[] = [];
  for (const log of [project, await findAccountLog(session)]) {
    if (!log || (await openInvitations(session, log.id)).length === 0) continue;
    // A removal on another computer may have ended them.
    await log.catchUp();
    for (const invitation of await openInvitations(session, log.id)) {
      const answer = await readAnswer(session, invitation).catch(ignoring("RELAY_UNREACHABLE"));
      codes.push({ ...presentInvitation(invitation), answered_by: answer?.name ?? null });
    }
  }
  const open = (await openInvitations(session)).map(invitationId);
  return codes.filter(({ invite_id }) => open.includes(invite_id));
}
