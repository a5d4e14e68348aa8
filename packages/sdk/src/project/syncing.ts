import { utf8 } from "@openmates/crypto";
import {
  type CallWait,
  EMPTY_HEAD,
  type ErrorCode,
  fail,
  hasCode,
  isFuture,
  type OpenMatesError,
  roughDuration,
  rowKey,
} from "@openmates/protocol";
import type { Access } from "../replica/access.ts";
import type { Replica } from "../replica/replica.ts";
import type { ProjectView } from "../replica/view.ts";
import { noteClock } from "../store/clock-record.ts";
import { HeadDispute, headsAreDue, pullWithHeads } from "../sync/heads.ts";
import { untold } from "../sync/notices.ts";
import { absorb, type Connection } from "../sync/pull.ts";
import { isLinkError } from "../transport/link-error.ts";
import { hasUnsent } from "../writes/outbox.ts";
import type { Project } from "./project.ts";

/** How many moves and repairs one sync follows. */
const MOST_DETOURS = 8;
/** The time of the last contact is this coarse, so that most reads write nothing. */
const CONTACT_SECONDS = 60;
/** The relay gave no news, and nothing is wrong with the project. */
const OUT_OF_REACH: ErrorCode[] = ["RELAY_UNREACHABLE", "RATE_LIMITED", "UNAUTHORIZED"];

/** Why a sync did not finish. If the relay is `online`, it refused a queued write. */
export interface Setback {
  error: OpenMatesError;
  online: boolean;
}

/** When the relay last answered, or 0. */
async function lastContact({ log }: ProjectView): Promise<number> {
  return Number((await log.transaction.get(`${log.prefix}contact`)) ?? 0);
}

async function noteContact(access: Access, last: number, now: number): Promise<void> {
  if (Math.abs(now - last) < CONTACT_SECONDS) return;
  await access.write(async ({ log, deviceData }) => {
    await log.transaction.write([[`${log.prefix}contact`, String(now)]]);
    await noteClock(deviceData, now);
  });
}

async function requireInPlace({ log }: Replica): Promise<void> {
  if ((await log.row(rowKey.log))?.moving) fail("PROJECT_MOVED", "The project has moved to another relay.");
}

async function sendFirstCommit({ session, id }: Project, connection: Connection, commit: Uint8Array): Promise<void> {
  const signature = session.device.signer().sign("commit", commit);
  const reply = await connection.transport.push(id, { commit, signature, parts: [] }, 0);
  if (reply.head.seq === 0)
    fail(reply.refusal?.code ?? "INTEGRITY_ERROR", reply.refusal?.message ?? "The relay made no project.");
  await absorb(connection, EMPTY_HEAD, reply);
}

/** Pulls the news and sends the outbox, once. Returns the relay's refusal of a queued write, if it gave one. */
export async function exchange(project: Project, connection: Connection): Promise<OpenMatesError | undefined> {
  const { access, transport } = connection;
  const [pin, contact] = await access.read(async (replica) => {
    await requireInPlace(replica);
    return [await replica.head(), await lastContact(replica)] as const;
  });
  const { session, entry } = project;
  if (pin.seq === 0 && entry.founding) await sendFirstCommit(project, connection, utf8(entry.founding));
  else await pullWithHeads(connection, session.now());
  if (!transport.embedded) await noteContact(access, contact, session.now());
  const unsent = await access.read(async (replica) => {
    await requireInPlace(replica);
    return hasUnsent(replica);
  });
  return unsent ? (await session.hooks.offline()).flush(connection) : undefined;
}

/** Whether the next sync would trade signed heads. */
export async function tradeIsDue({ isEmbedded, local, session }: Project): Promise<boolean> {
  return !isEmbedded && local.read((view) => headsAreDue(view, session.now()));
}

/** Follows a move or takes up a repair, if that is what an error comes from. Says whether to try again. */
export async function takeDetour(project: Project, error: unknown): Promise<boolean> {
  if (!hasCode(error, "PROJECT_MOVED", "INTEGRITY_ERROR") || error instanceof HeadDispute) return false;
  const { session } = project;
  if (project.hasMoved(await session.catalog())) return true;
  if (error.code === "INTEGRITY_ERROR") return (await session.hooks.repairing()).adoptRepair(project);
  await (await session.hooks.moving()).followMove(project);
  return true;
}

/** As `exchange`, through any moves and repairs. */
export async function syncOrThrow(project: Project, wait?: CallWait): Promise<OpenMatesError | undefined> {
  for (let detours = 0; ; detours++) {
    try {
      return await exchange(project, await project.connect(project.local, wait));
    } catch (error) {
      if (detours === MOST_DETOURS || !(await takeDetour(project, error))) throw error;
    }
  }
}

/** Returns what kept a sync from finishing, if the replica and the outbox can stand in. */
export async function trySync(project: Project, wait?: CallWait): Promise<Setback | undefined> {
  try {
    const refusal = await syncOrThrow(project, wait);
    return refusal && { error: refusal, online: true };
  } catch (error) {
    if (!hasCode(error, ...OUT_OF_REACH)) throw error;
    if ((await project.head()).seq > 0) return { error, online: false };
    if (isLinkError(error, "slow")) return trySync(project, { ...wait, brief: false });
    throw error;
  }
}

/** Gives each waiting notice to one caller who listens. */
export async function tell({ session, local }: Project): Promise<void> {
  if (!session.services.onNotice || (await local.read((replica) => untold.isEmpty(replica)))) return;
  for (const { kind, message, next } of await local.write((replica) => untold.take(replica)))
    session.notify(kind, message, { next });
}

function age(then: number, now: number): string {
  if (then === 0 || isFuture(then, now)) return "as this device last saw it";
  return `as of about ${roughDuration(now - then)} ago`;
}

export function explain({ error: { code, message }, online }: Setback): string {
  if (online) return `The relay refuses this device's queued writes: ${message}`;
  return code === "RELAY_UNREACHABLE" ? message : `The relay turned this device away: ${message}`;
}

/** Tells the user that what follows is not the newest state, and why. */
export async function warnOfSetback({ session, local }: Project, setback: Setback): Promise<void> {
  const { next } = setback.error;
  if (setback.online) return session.notify("warning", explain(setback), { next });
  const since = age(await local.read(lastContact), session.now());
  session.notify("offline", `${explain(setback)} This is the project ${since}.`, { next });
}
