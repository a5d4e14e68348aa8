import { operations } from "@openmates/browser/client";
import { callOperation, pause, type Session } from "@openmates/sdk";

const POLL_MS = { withProjects: 10_000, withNone: 2000 };

/**
 * Fetches the projects that a computer gives a paired browser. Only the account's log tells of them. It is polled,
 * because following it would take one of the few connections that a browser allows.
 */
export async function lookForNewProjects(session: Session, isShown: () => boolean): Promise<void> {
  const forever = new AbortController().signal;
  for (let hasProjects = false; ; ) {
    await pause(hasProjects ? POLL_MS.withProjects : POLL_MS.withNone, forever);
    const catalog = await session.catalog().catch(() => undefined);
    hasProjects = !!catalog?.projects.length;
    // Pairing, or a try that is due anyway, would fetch the same projects.
    const isIdle =
      catalog?.browser && catalog.accountLog && !catalog.joinings?.length && catalog.reconcileAt === undefined;
    // Listing them fetches any that are new. The page meets a fault in its own calls, and shows it.
    if (isIdle && isShown()) await callOperation(session, operations["projects.list"], {}).catch(() => {});
  }
}
