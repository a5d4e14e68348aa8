import { fail, hasCode, OpenMatesError } from "@openmates/protocol";
import { fetchLog, listProject } from "../account/fetch-log.ts";
import { reconcile } from "../account/reconcile.ts";
import { decodeCode } from "../codes/code.ts";
import { attendInvitation } from "../joining/admission.ts";
import { attendJoining } from "../joining/joining.ts";
import type { Invitation } from "../project/catalog.ts";
import { isReconcileDue } from "../project/catalog.ts";
import type { Session } from "../project/session.ts";
import { attendKey } from "./spare-key.ts";

/** Fetches a token's one project, on its first use with this store. */
async function takeOnToken(session: Session, token: string): Promise<void> {
  const { log, head, url } = decodeCode("token", token);
  // Whoever made the token had allowed its relay, and passing it on is the same choice.
  const fetched = await fetchLog(session, { id: log, head, relay: { url, insecure: true } }).catch((error) => {
    if (hasCode(error, "PROJECT_NOT_FOUND"))
      fail("FORBIDDEN", "The relay does not know this token. Ask for a new one.");
    throw error;
  });
  await session.updateCatalog(async (catalog, transaction) => {
    catalog.defaultProject = (await listProject(catalog, transaction, fetched)).id;
  });
}

/** Finishes what waits on another device or was cut short. None of it may fail the command that it rides on. */
export async function attendPending(session: Session, admits = (_: Invitation): boolean => true): Promise<void> {
  if (session.services.token) return takeOnToken(session, session.services.token);
  const { invitations = [], joinings = [] } = await session.catalog();
  const reconcileIfDue = async (): Promise<unknown> =>
    isReconcileDue(await session.catalog(), session.now()) && reconcile(session);
  const jobs: (() => Promise<unknown>)[] = [
    // A removal that was cut short ends codes, so it is finished before any is looked at.
    ...(invitations.length > 0 ? [reconcileIfDue] : []),
    ...invitations.map((invitation) => () => attendInvitation(session, invitation, admits(invitation))),
    ...joinings.map((joining) => () => attendJoining(session, joining)),
    reconcileIfDue,
    () => attendKey(session),
  ];
  for (const job of jobs) {
    try {
      await job();
    } catch (error) {
      // The command itself says so, if it needs that relay.
      if (hasCode(error, "RELAY_UNREACHABLE")) continue;
      if (!(error instanceof OpenMatesError)) throw error;
      session.notify("warning", error.message, { next: error.next });
    }
  }
}
