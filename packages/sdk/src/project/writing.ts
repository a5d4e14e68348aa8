import { type Field, randomBytes, toHex } from "@openmates/crypto";
import { type Change, fail, hasCode, lazy, OpenMatesError, suggest } from "@openmates/protocol";
import { type Intent, idSource } from "../model/intents.ts";
import { heldAccess, readIndexed } from "../replica/access.ts";
import type { ProjectView } from "../replica/view.ts";
import type { Connection } from "../sync/pull.ts";
import { isLinkError } from "../transport/link-error.ts";
import type { WriteJob } from "../writes/land.ts";
import { isLevel, isSlow, mayBeNews, syncBriefly, syncLater, waitOf } from "./brief-sync.ts";
import { type Project, projectHash } from "./project.ts";
import { exchange, explain, type Setback, takeDetour, tell, warnOfSetback } from "./syncing.ts";

/** Says what to write, given the newest state. It runs again after each lost race, so it must do nothing else. */
export type Plan = (view: ProjectView, newId: () => string) => Promise<Intent[]>;

export interface WriteRequest<T> {
  plan: Plan;
  /** Reads the answer. `changes` are what landed: none if nothing needed to change, the first try's on a repeat. */
  result(view: ProjectView, changes: Change[]): Promise<T>;
  /** Writes that one account makes with the same fields land once. */
  once?: Field[] | ((view: ProjectView) => Promise<Field[]>);
  /** False if the write needs the relay's answer, as a claim does. */
  queue?: boolean;
}

/** How often a write looks for itself in the log after its reply was lost. */
const LOST_REPLY_TRIES = 3;
const MAY_HAVE_LANDED = "It may have landed: look before you try again.";

/** Sealing and the rules are much of the program, and a command that only reads loads neither. */
const landing = lazy(() => import("../writes/land.ts"));

async function land<T>(connection: Connection, job: WriteJob<T>): Promise<T> {
  return (await landing()).land(connection, job);
}

/** The id of the write that this account makes `once` with these fields. */
export async function intentId(view: ProjectView, fields: Field[]): Promise<string> {
  return toHex((await projectHash(view, "intent", view.account, ...fields)).subarray(0, 16));
}

/** A write that changed tasks. */
export interface TaskWrite {
  /** What `tasks.undo` takes as `write`. It is the same while the write is queued and once it has landed. */
  id: string;
  /** Its project's id. */
  project: string;
  /** The ids that people know its tasks by. A task that is still queued has none. */
  names: string[];
}

/** @internal Who hears of the writes that are made through a project object, which serves one call. */
export const writeListeners = new WeakMap<Project, (write: TaskWrite) => void>();

async function announce(project: Project, view: ProjectView, id: string, changes: Change[]): Promise<void> {
  const listener = writeListeners.get(project);
  const tasks = listener ? changes.flatMap((change) => ("task" in change ? change.task : [])) : [];
  if (tasks.length === 0) return;
  const rows = [...(await view.knownTasks([...new Set(tasks)]))];
  const numbers = rows.map(([, { number }]) => number).filter((number) => number <= (view.pending?.tasks ?? number));
  listener?.({ id, project: project.id, names: numbers.map((number) => view.taskName(number)) });
}

function jobOf<T>(project: Project, { once, plan, result }: WriteRequest<T>): WriteJob<T> {
  const { session } = project;
  const random = randomBytes(16);
  let id: string;
  return {
    async id(view) {
      const fields = typeof once === "function" ? await once(view) : once;
      id = fields ? await intentId(view, fields) : toHex(random);
      return id;
    },
    write: async (view, id) => ({ id, time: session.now(), intents: await plan(view, idSource(id)) }),
    async result(view, changes) {
      const answer = await result(view, changes);
      await announce(project, view, id, changes);
      return answer;
    },
  };
}

/** @internal Lands a plan through that very connection, with no sync before it. */
export function landThrough(project: Project, connection: Connection, plan: Plan): Promise<void> {
  return land(connection, jobOf(project, { plan, result: async () => {} }));
}

/**
 * With the lock held from pull to commit, processes that share the embedded relay never race.
 * Undefined if the project has left that relay meanwhile.
 */
async function writeEmbedded<T>(
  project: Project,
  work: (connection: Connection) => Promise<T>,
): Promise<{ result: T } | undefined> {
  const { session } = project;
  let done: { result: T } | undefined;
  const locked = session.platform.store.write(async (transaction) => {
    if (project.hasMoved(await session.catalogIn(transaction))) return;
    const connection = await project.connect(heldAccess(transaction, project.owner));
    if (!connection.transport.embedded) return;
    const refusal = await exchange(project, connection);
    if (refusal) throw refusal;
    done = { result: await work(connection) };
  });
  await locked.catch((error) => {
    if (!done || !hasCode(error, "STORAGE_ERROR")) throw error;
    // The relay has the write, durably, and the replica will catch up. To fail would invite a second one.
    session.notify("warning", `This was saved, but the next command may fail. ${error.message}`, { next: error.next });
  });
  return done;
}

async function mayOvertake({ session, local }: Project, job: WriteJob<unknown>): Promise<boolean> {
  const offline = await session.hooks.offline();
  return readIndexed(local, (replica) => offline.mayOvertake(replica, job));
}

async function writeToOutbox<T>(project: Project, job: WriteJob<T>, setback: Setback): Promise<T> {
  const { session, local } = project;
  const { enqueue } = await session.hooks.offline();
  const { result, waits } = await local.write((replica) => enqueue(replica, job), { durable: true });
  const later = isSlow(setback) ? "to be sent once it answers" : "and the next command that reaches the relay sends it";
  const then = setback.online ? "behind those that it refuses" : later;
  // The write stands, so nothing may fail now.
  if (isSlow(setback)) await syncLater(project).catch(() => {});
  if (waits) session.notify("queued", `${explain(setback)} This is queued, ${then}.`, { next: setback.error.next });
  else await warnOfSetback(project, setback);
  return result;
}

async function failKeepingText(
  { session, local }: Project,
  job: WriteJob<unknown>,
  error: OpenMatesError,
): Promise<never> {
  const { keepRejected } = await session.hooks.offline();
  await local.write((replica) => keepRejected(replica, job, error), { durable: true });
  return fail(error.code, `${error.message} Nothing was changed, and its text is kept.`, suggest("To see it", "sync"));
}

/** Without a sync first, a write that fails or changes nothing proves nothing. This gives undefined for those. */
function unsynced<T>(job: WriteJob<T>): WriteJob<{ result: T } | undefined> {
  return {
    ...job,
    result: async (view, changes) => (changes.length > 0 ? { result: await job.result(view, changes) } : undefined),
    onInapplicable: () => undefined,
  };
}

async function writeRemote<T>(project: Project, job: WriteJob<T>, mayQueue: boolean): Promise<T> {
  let setback: Setback | undefined;
  let sent = false;
  /** The refusal of a second try says nothing of the first, whose reply was lost. */
  function refuse(error: unknown): never {
    if (!sent || !(error instanceof OpenMatesError)) throw error;
    return fail(error.code, `${error.message} ${MAY_HAVE_LANDED}`, { field: error.field, next: error.next });
  }
  if (!mayQueue) project.needsRelay = true;
  const skipsSync = mayQueue && !project.needsRelay && (await isLevel(project));
  for (let tries = skipsSync ? -1 : 0; tries < LOST_REPLY_TRIES; tries++) {
    // One that cannot queue looks once more even after a long silence, to learn whether it landed.
    if (!mayQueue && tries === 1) project.session.outages.forget();
    if (tries >= 0) setback = await syncBriefly(project).catch(refuse);
    if (setback && !(setback.online && (await mayOvertake(project, job)))) break;
    const connection = await project.connect(project.local, waitOf(project));
    try {
      if (tries >= 0) return await land(connection, job);
      const landed = await land(connection, unsynced(job));
      if (landed) return landed.result;
    } catch (error) {
      // A sync that is turned away as well lets the write wait in the outbox.
      if (tries < 0 && hasCode(error, "RATE_LIMITED")) continue;
      if (mayQueue && isLinkError(error, "too-large")) return failKeepingText(project, job, error);
      // It went ahead of refused writes, and was refused as they were.
      if (mayQueue && setback && hasCode(error, setback.error.code)) break;
      // A clock can go wrong between two requests, and after the write has landed.
      const isCutOff = hasCode(error, "RELAY_UNREACHABLE", "UNAUTHORIZED");
      if (!isCutOff && !(await takeDetour(project, error))) refuse(error);
      sent ||= isCutOff;
      setback = { error: error as OpenMatesError, online: false };
      if (isSlow(setback)) break;
    }
  }
  if (mayQueue) {
    return writeToOutbox(project, job, setback as Setback).catch((error) => {
      if (!isSlow(setback) || !mayBeNews(error)) throw error;
      project.needsRelay = true;
      return writeRemote(project, job, mayQueue);
    });
  }
  const { code, message, next } = (setback as Setback).error;
  const outcome = sent ? MAY_HAVE_LANDED : "Nothing was changed.";
  return fail(code, `${message} This cannot wait in the outbox. ${outcome}`, { next });
}

/** @internal */
export function write<T>(project: Project, request: WriteRequest<T>): Promise<T> {
  const job = jobOf(project, request);
  const mayQueue = request.queue !== false && !project.session.services.token;
  return project.turns.run(async () => {
    for (;;) {
      const done = (await project.transport()).embedded
        ? await writeEmbedded(project, (connection) => land(connection, job))
        : { result: await writeRemote(project, job, mayQueue) };
      if (!done) continue;
      // The write stands, so nothing may fail now. Untold news keeps until the next command.
      await tell(project).catch(() => {});
      return done.result;
    }
  });
}

/** @internal */
export async function writeSeries(
  project: Project,
  work: (write: (plan: Plan) => Promise<void>) => Promise<void>,
): Promise<void> {
  const series = (connection: Connection): Promise<void> =>
    connection.access.write((replica) =>
      replica.deferringIndex(() => work((plan) => landThrough(project, connection, plan))),
    );
  if ((await project.transport()).embedded && (await project.turns.run(() => writeEmbedded(project, series)))) return;
  await work((plan) => project.land(plan));
}
