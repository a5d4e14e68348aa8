import { utf8 } from "@openmates/crypto";
import { EMPTY_HEAD, type ErrorCode, fail, hasCode, type OpenMatesError, rowKey } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { lastContact, noteContact } from "../sync/contact.ts";
import { absorb, type Connection, pull } from "../sync/pull.ts";
import { hasUnsent } from "../writes/outbox.ts";
import type { Project } from "./project.ts";

/** How many moves and repairs one sync follows. */
const MOST_DETOURS = 8;
/** The relay gave no news, and nothing is wrong with the project. */
const OUT_OF_REACH: ErrorCode[] = ["RELAY_UNREACHABLE", "RATE_LIMITED", "UNAUTHORIZED"];

/** Why a sync did not finish. If the relay is `online`, it refused a queued write. */
export interface Setback {
  error: OpenMatesError;
  online: boolean;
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
  else await pull(connection, pin);
  if (!transport.embedded) await noteContact(access, contact, session.now());
  const unsent = await access.read(async (replica) => {
    await requireInPlace(replica);
    return hasUnsent(replica);
  });
  return unsent ? (await session.hooks.offline()).flush(connection) : undefined;
}

/** Follows a move or takes up a repair, if that is what an error comes from. Says whether to try again. */
export async function takeDetour(project: Project, error: unknown): Promise<boolean> {
  if (!hasCode(error, "PROJECT_MOVED", "INTEGRITY_ERROR")) return false;
  const { session } = project;
  if (project.hasMoved(await session.catalog())) return true;
  if (error.code === "INTEGRITY_ERROR") return (await session.hooks.repairing()).adoptRepair(project);
  await (await session.hooks.moving()).followMove(project);
  return true;
}

/** As `exchange`, through any moves and repairs. */
export async function syncOrThrow(project: Project): Promise<OpenMatesError | undefined> {
  for (let detours = 0; ; detours++) {
    try {
      return await exchange(project, await project.connect());
    } catch (error) {
      if (detours === MOST_DETOURS || !(await takeDetour(project, error))) throw error;
    }
  }
}

/** Returns what kept a sync from finishing, if the replica and the outbox can stand in. */
export async function trySync(project: Project): Promise<Setback | undefined> {
  try {
    const refusal = await syncOrThrow(project);
    return refusal && { error: refusal, online: true };
  } catch (error) {
    if (!hasCode(error, ...OUT_OF_REACH) || (await project.head()).seq === 0) throw error;
    return { error, online: false };
  }
}
