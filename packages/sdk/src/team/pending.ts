import { hasCode, OpenMatesError } from "@openmates/protocol";
import { reconcile } from "../account/reconcile.ts";
import { takeOnToken } from "../account/token-session.ts";
import type { Session } from "../session.ts";
import { attendInvitation } from "./invitations.ts";
import { attendJoining } from "./joining.ts";

/** Finishes what waits on another device or was cut short. None of it may fail the command that it rides on. */
export async function attendPending(session: Session): Promise<void> {
  if (session.services.token) return takeOnToken(session, session.services.token);
  const { invitations = [], joinings = [] } = await session.catalog();
  const jobs: (() => Promise<unknown>)[] = [
    ...invitations.map((invitation) => () => attendInvitation(session, invitation)),
    ...joinings.map((joining) => () => attendJoining(session, joining)),
    async () => ((await session.catalog()).reconcileAt ?? Infinity) <= session.now() && reconcile(session),
  ];
  for (const job of jobs) {
    try {
      await job();
    } catch (error) {
      // The command itself says so, if it needs that relay.
      if (hasCode(error, "RELAY_UNREACHABLE")) continue;
      if (!(error instanceof OpenMatesError)) throw error;
      session.notify("warning", error.message);
    }
  }
}
