import { type CallWait, hasCode } from "@openmates/protocol";
import { headsAreDue } from "../sync/heads.ts";
import { isLinkError, tooSlow } from "../transport/link-error.ts";
import { hasUnsent } from "../writes/outbox.ts";
import { findProject } from "./catalog.ts";
import type { Project } from "./project.ts";
import type { Session } from "./session.ts";
import { type Setback, trySync } from "./syncing.ts";

// Everyday calls do not wait for a slow relay. They answer from the replica and the outbox, and the sync goes on.

export const isSlow = (setback: Setback | undefined | false): boolean =>
  !!setback && isLinkError(setback.error, "slow");

/** Whether the relay might have known what the replica did not. */
export const mayBeNews = (error: unknown): boolean => hasCode(error, "TASK_NOT_FOUND", "ENTRY_NOT_FOUND", "NOT_FOUND");

/** A token's process may be gone in a moment, and with it anything that it left for later. */
export function waitOf({ needsRelay, session }: Project): CallWait {
  return { brief: !needsRelay && !session.services.token };
}

/**
 * Whether a board's write can go out with no sync before it, which saves a round trip. The relay still refuses one that
 * clashes with news. Heads fall due each minute, so a connection that has died unnoticed counts no longer than that.
 */
export async function isLevel({ session, id, relay, local }: Project): Promise<boolean> {
  if (!session.readLocally.has(id) || !session.level.has(id) || session.background.isWaitingFor(relay.url))
    return false;
  return local.read(async (view) => !(await hasUnsent(view)) && !(await headsAreDue(view, session.now())));
}

/** As `trySync`, for an everyday call. If the relay `isSlow`, call `syncLater` next. */
export async function syncBriefly(project: Project): Promise<Setback | undefined> {
  const { background } = project.session;
  const { url } = project.relay;
  const wait = waitOf(project);
  const setback =
    wait.brief && background.isWaitingFor(url) && (await project.head()).seq > 0
      ? { error: tooSlow(new URL(url).origin), online: false }
      : await trySync(project, wait);
  if (!isSlow(setback) || !(await background.isNeglected(project.id))) return setback;
  project.needsRelay = true;
  return background.waitFor(project.id, () => trySync(project));
}

/** An outage is nothing that a caller need wait to hear of. */
async function syncUnseen(session: Session, id: string): Promise<void> {
  const setback = await trySync(await session.openById(id));
  if (setback && setback.error.code !== "RELAY_UNREACHABLE") throw setback.error;
}

export function syncLater({ session, id, relay }: Project): Promise<void> {
  return session.background.leave(id, relay.url, () => syncUnseen(session, id));
}

/**
 * Does the syncs that other processes have left, until none is left that it has not tried.
 * @param alone - Runs `work` unless another process is at it, and says whether it did.
 */
export async function finishSyncs(
  session: Session,
  alone: (work: () => Promise<unknown>) => Promise<boolean>,
): Promise<void> {
  const tried = new Set<string>();
  // It looks after it has let go, so a sync that was left meanwhile is never missed.
  for (;;) {
    const catalog = await session.catalog();
    const due = Object.entries(await session.background.unfinished()).filter(
      ([id, mark]) => !tried.has(mark) && findProject(catalog, id)?.id === id,
    );
    for (const [, mark] of due) tried.add(mark);
    const finishAll = (): Promise<unknown> =>
      Promise.allSettled(due.map(([id]) => session.background.finish(id, () => syncUnseen(session, id))));
    if (due.length === 0 || !(await alone(finishAll))) return;
  }
}
