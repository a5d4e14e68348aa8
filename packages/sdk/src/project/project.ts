import { deriveKey, type Field, randomBytes, toHex, utf8 } from "@openmates/crypto";
import {
  type Change,
  EMPTY_HEAD,
  type ErrorCode,
  fail,
  type Head,
  type HeldDelivery,
  type HookRequest,
  hasCode,
  type OpenMatesError,
  rowKey,
  type Transport,
} from "@openmates/protocol";
import type { ProjectUpdate, WatchOptions } from "../live/watch.ts";
import { type Intent, idSource } from "../model/intents.ts";
import { type Access, heldAccess, readIndexed, storeAccess } from "../replica/access.ts";
import type { Replica } from "../replica/replica.ts";
import { shutOut } from "../replica/standing.ts";
import type { ProjectView, ReplicaOwner } from "../replica/view.ts";
import type { Transaction } from "../store/store.ts";
import { age, lastContact, noteContact } from "../sync/contact.ts";
import { absorb, type Connection, pull } from "../sync/pull.ts";
import { EMBEDDED, type RelayAddress } from "../transport/address.ts";
import type { Queue } from "../util/queue.ts";
import { landNow, type WriteJob } from "../writes/land.ts";
import { hasUnsent, queued } from "../writes/outbox.ts";
import { findProject, type ProjectEntry, requireProject } from "./catalog.ts";
import type { Session } from "./session.ts";
import { tell } from "./wording.ts";

export interface WriteRequest<T> {
  /** Says what to write, given the newest state. It runs again after each lost race, so it must do nothing else. */
  plan(view: ProjectView, newId: () => string): Promise<Intent[]>;
  /** Reads the answer. `changes` are what landed: none if nothing needed to change, the first try's on a repeat. */
  result(view: ProjectView, changes: Change[]): Promise<T>;
  /** Writes that one account makes with the same fields land once. */
  once?: Field[] | ((view: ProjectView) => Promise<Field[]>);
  /** False if the write needs the relay's answer, as a claim does. */
  queue?: boolean;
}

/** How often a write looks for itself in the log after its reply was lost. */
const LOST_REPLY_TRIES = 3;
/** How many moves and repairs one sync follows. */
const MOST_DETOURS = 8;
/** The relay gave no news, and nothing is wrong with the project. */
const OUT_OF_REACH: ErrorCode[] = ["RELAY_UNREACHABLE", "RATE_LIMITED", "UNAUTHORIZED"];

/** Why a sync did not finish. If the relay is `online`, it refused a queued write. */
interface Setback {
  error: OpenMatesError;
  online: boolean;
}

/** A keyed hash that is the same on every member's device and in every epoch, and tells the relay nothing. */
export async function projectHash(view: ProjectView, label: string, ...fields: Field[]): Promise<Uint8Array> {
  const key = (await view.keys.get(1)) ?? fail("FORBIDDEN", "This device was not given the project's first key.");
  return deriveKey(key, label, ...fields);
}

/** Reads and writes one project: online through its relay, and otherwise through the replica and the outbox. */
export class Project {
  readonly session: Session;
  readonly id: string;
  readonly name: string;
  /** @internal */
  readonly owner: ReplicaOwner;
  /** @internal Each step in a transaction of its own, with no sync. */
  readonly local: Access;
  #entry: ProjectEntry;
  readonly #writes: Queue;

  constructor(session: Session, account: string, entry: ProjectEntry, writes: Queue) {
    this.session = session;
    this.id = entry.id;
    this.name = entry.name;
    this.owner = {
      project: entry.id,
      slot: entry.slot,
      account,
      device: session.device,
      timerKinds: session.services.timer?.kinds,
    };
    this.local = storeAccess(session.services.store, this.owner);
    this.#entry = entry;
    this.#writes = writes;
  }

  get relay(): RelayAddress {
    return this.#entry.relay;
  }

  /** Its owners' name for it, as this device last heard it. */
  get sharedName(): string {
    return this.#entry.sharedName ?? this.name;
  }

  get formerRelay(): RelayAddress | undefined {
    return this.#entry.formerRelay;
  }

  get isEmbedded(): boolean {
    return this.relay.url === EMBEDDED;
  }

  /** @internal */
  async connect(): Promise<Connection> {
    return this.#linkThrough(this.local, await this.session.transport(this.relay));
  }

  /** Takes in the relay's news and sends the outbox. Throws if the relay cannot be reached, or refuses a write. */
  async sync(): Promise<void> {
    const refusal = await this.#sync();
    await tell(this);
    if (refusal) fail(refusal.code, `${explain(refusal, true)} They stay queued; see: openmates sync --help`);
    await this.#followAccess();
  }

  /** Syncs if it can, in turn with this session's writes. */
  catchUp(): Promise<{ head: Head; online: boolean }> {
    return this.#writes.run(async () => {
      await this.#reload();
      const online = (await this.#trySync())?.online ?? true;
      return { head: await this.local.read(({ log }) => log.head()), online };
    });
  }

  /**
   * Yields once at the start, and then whenever a verified change lands, the outbox changes, or the relay comes or
   * goes, whichever process on this store brought that about. It keeps the replica in sync, and outlasts outages.
   */
  async *watch(options: WatchOptions = {}): AsyncGenerator<ProjectUpdate> {
    yield* (await import("../live/watch.ts")).watchProject(this, options);
  }

  /** Syncs if it can, then shows `work` the project with any queued writes laid over it. */
  async read<T>(work: (view: ProjectView) => Promise<T>): Promise<T> {
    const setback = !this.session.readLocally.has(this.id) && (await this.#trySync());
    if (setback) {
      await this.#warn(setback);
      const { forecastLags, keepForecast } = await import("../writes/forecast.ts");
      if (await this.local.read(forecastLags)) await this.local.write(keepForecast);
    } else await this.attendDue();
    await tell(this);
    return this.readLocal(async (view) => {
      const reason = await shutOut(view);
      // A script must not take a frozen copy for the project.
      if (reason && this.session.services.token) fail("FORBIDDEN", "This token has been revoked. Ask for a new one.");
      if (reason) this.session.notify("warning", `${reason} This is ${this.name} as it was until then.`);
      return work(view);
    });
  }

  /** Rings the timer if it is due. Otherwise it costs one look-up. */
  async attendDue(): Promise<void> {
    await this.#followAccess();
    const { timer } = this.session.services;
    if (timer && (await this.local.read((replica) => replica.timerIsDue(this.session.now())))) await timer.ring(this);
  }

  /** The project as the relay has confirmed it, with no sync and no queued writes. The task index may lag. */
  readConfirmed<T>(work: (view: ProjectView) => Promise<T>): Promise<T> {
    return this.local.read(work);
  }

  /** Lets `work` write `view.derived` and the timer, with other processes shut out. */
  updateDerived<T>(work: (view: ProjectView) => Promise<T>): Promise<T> {
    return this.local.write(async (replica) => {
      await replica.refreshIndex();
      return work(replica);
    });
  }

  /** Records that `Extensions.accessChange` has dealt with all up to this `ProjectView.accessMark`. */
  acknowledgeAccess(mark: string): Promise<void> {
    return this.local.write(({ log }) => log.transaction.write([[`${log.prefix}hooks`, mark]]));
  }

  /** Works with the mailboxes in which the relay holds deliveries from outside. */
  async relayHooks(request: HookRequest, signal?: AbortSignal): Promise<HeldDelivery[]> {
    return (await this.connect()).transport.hooks(this.id, request, signal);
  }

  /** With no record of the extension's kind, it costs one look-up. */
  async #followAccess(): Promise<void> {
    const { accessChange } = this.session.services;
    if (this.isEmbedded || !accessChange) return;
    const isDue = async (view: Replica): Promise<boolean> =>
      (await view.recordIds(accessChange.kind, { limit: 1, deleted: true })).length > 0 &&
      (await view.log.transaction.get(`${view.log.prefix}hooks`)) !== (await view.accessMark());
    if (await this.local.read(isDue)) await accessChange.handle(this);
  }

  readLocal<T>(work: (view: ProjectView) => Promise<T>): Promise<T> {
    return readIndexed(this.local, async (replica) =>
      work(
        (await queued.isEmpty(replica)) ? replica : await (await import("../writes/forecast.ts")).readForecast(replica),
      ),
    );
  }

  /** Resolves once the write is in the verified log or, with the relay out of reach, durably in the outbox. */
  async write<T>(request: WriteRequest<T>): Promise<T> {
    const job = this.#job(request);
    const result = await this.#writes.run(async () => {
      for (;;) {
        const { transport } = await this.connect();
        const done = transport.embedded
          ? await this.#writeHeld(transport, (connection) => landNow(connection, job))
          : { result: await this.#writeDistant(job, request.queue !== false && !this.session.services.token) };
        if (!done) continue;
        // The write stands, so nothing may fail now. Untold news keeps until the next command.
        await tell(this).catch(() => {});
        return done.result;
      }
    });
    // It may have started an epoch.
    await this.#followAccess().catch(() => {});
    return result;
  }

  /** A write that never queues, and has no answer but that it has landed. */
  land(plan: WriteRequest<void>["plan"], once?: Field[]): Promise<void> {
    return this.write({ plan, once, queue: false, result: async () => {} });
  }

  /**
   * Makes several large writes, none of which queues. Each still lands by itself, but with the embedded relay they
   * share one transaction of the replica and one update of its index, so their plans must not read the index.
   */
  async writeSeries(
    work: (write: (plan: WriteRequest<void>["plan"]) => Promise<void>) => Promise<void>,
  ): Promise<void> {
    const result = async (): Promise<void> => {};
    const { transport } = await this.connect();
    const series = (connection: Connection): Promise<void> =>
      connection.access.write((replica) =>
        replica.deferringIndex(() => work((plan) => landNow(connection, this.#job({ plan, result })))),
      );
    if (transport.embedded && (await this.#writes.run(() => this.#writeHeld(transport, series)))) return;
    await work((plan) => this.land(plan));
  }

  /** Records that the project is at `address` from now on, after `first` has run with other processes shut out. */
  async settleAt(address: RelayAddress, first?: (transaction: Transaction) => Promise<void>): Promise<void> {
    this.#entry = await this.session.updateCatalog(async (catalog, transaction) => {
      await first?.(transaction);
      const entry = requireProject(catalog, this.id);
      if (entry.relay.url !== address.url && entry.relay.url !== EMBEDDED) entry.formerRelay = entry.relay;
      entry.relay = address;
      if (entry === catalog.accountLog) catalog.relay = address;
      return entry;
    });
  }

  /** Says whether another process has moved the project since this object last looked. */
  async #reload(): Promise<boolean> {
    const { url } = this.relay;
    this.#entry = findProject(await this.session.catalog(), this.id) ?? this.#entry;
    return this.relay.url !== url;
  }

  #linkThrough(access: Access, transport: Transport): Connection {
    const progress = (done: number, total: number): void => this.session.progress(`Syncing ${this.name}`, done, total);
    return { project: this.id, access, transport, progress };
  }

  #job<T>({ once, plan, result }: WriteRequest<T>): WriteJob<T> {
    const random = randomBytes(16);
    return {
      async id(view) {
        const fields = typeof once === "function" ? await once(view) : once;
        return toHex(fields ? (await projectHash(view, "intent", view.account, ...fields)).subarray(0, 16) : random);
      },
      write: async (view, id) => ({ id, time: this.session.now(), intents: await plan(view, idSource(id)) }),
      result,
    };
  }

  /** With the lock held from pull to commit, processes that share the embedded relay never race. */
  async #writeHeld<T>(
    transport: Transport,
    work: (connection: Connection) => Promise<T>,
  ): Promise<{ result: T } | undefined> {
    let held: { result: T } | undefined;
    const locked = this.session.services.store.write(async (transaction) => {
      const { url } = this.relay;
      this.#entry = findProject(await this.session.catalogIn(transaction), this.id) ?? this.#entry;
      if (this.relay.url !== url) return;
      const connection = this.#linkThrough(heldAccess(transaction, this.owner), transport);
      const refusal = await this.#exchange(connection);
      if (refusal) throw refusal;
      held = { result: await work(connection) };
    });
    await locked.catch((error) => {
      if (!held || !hasCode(error, "STORAGE_ERROR")) throw error;
      // The relay has the write, durably, and the replica will catch up. To fail would invite a second one.
      this.session.notify("warning", `This was saved, but the next command may fail. ${error.message}`);
    });
    return held;
  }

  async #writeDistant<T>(job: WriteJob<T>, mayQueue: boolean): Promise<T> {
    let setback: Setback | undefined;
    let sent = false;
    for (let tries = 0; tries < LOST_REPLY_TRIES; tries++) {
      // One that cannot queue looks once more even after a long silence, to learn whether it landed.
      if (!mayQueue && tries === 1) this.session.outages.forget();
      setback = await this.#trySync();
      if (setback && !(setback.online && (await this.#mayOvertake(job)))) break;
      const connection = await this.connect();
      try {
        return await landNow(connection, job);
      } catch (error) {
        if (!hasCode(error, "RELAY_UNREACHABLE") && !(await this.#recover(error))) throw error;
        sent ||= hasCode(error, "RELAY_UNREACHABLE");
        setback = { error: error as OpenMatesError, online: false };
      }
    }
    const { error, online } = setback as Setback;
    if (!mayQueue) {
      const outcome = sent ? "It may have landed: look before you try again." : "Nothing was changed.";
      fail(error.code, `${error.message} This cannot wait in the outbox. ${outcome}`);
    }
    const { enqueue } = await import("../writes/enqueue.ts");
    const { result, waits } = await this.local.write((replica) => enqueue(replica, job), { durable: true });
    const next = online ? "behind those that it refuses" : "and the next command that reaches the relay sends it";
    if (waits) this.session.notify("queued", `${explain(error, online)} This is queued, ${next}.`);
    else await this.#warn({ error, online });
    return result;
  }

  async #mayOvertake(job: WriteJob<unknown>): Promise<boolean> {
    const { mayOvertake } = await import("../writes/enqueue.ts");
    return readIndexed(this.local, (replica) => mayOvertake(replica, job));
  }

  async #warn({ error, online }: Setback): Promise<void> {
    if (online) return this.session.notify("warning", explain(error, online));
    const since = age(await this.local.read(lastContact), this.session.now());
    this.session.notify("offline", `${explain(error, online)} This is the project ${since}.`);
  }

  /** Returns what kept it from finishing, if the replica and the outbox can stand in. */
  async #trySync(): Promise<Setback | undefined> {
    try {
      const refusal = await this.#sync();
      return refusal && { error: refusal, online: true };
    } catch (error) {
      if (!hasCode(error, ...OUT_OF_REACH) || (await this.local.read(({ log }) => log.head())).seq === 0) throw error;
      return { error, online: false };
    }
  }

  /** Returns the relay's refusal of a queued write, if it gave one. */
  async #sync(): Promise<OpenMatesError | undefined> {
    for (let detours = 0; ; detours++) {
      try {
        return await this.#exchange(await this.connect());
      } catch (error) {
        if (detours === MOST_DETOURS || !(await this.#recover(error))) throw error;
      }
    }
  }

  /** Follows a move or takes up a repair, if that is what an error comes from. Says whether to try again. */
  async #recover(error: unknown): Promise<boolean> {
    if (!hasCode(error, "PROJECT_MOVED", "INTEGRITY_ERROR")) return false;
    if (await this.#reload()) return true;
    if (error.code === "INTEGRITY_ERROR") return (await import("../repair/adopt.ts")).adoptRepair(this);
    await (await import("../repair/move-relay.ts")).followMove(this);
    return true;
  }

  async #exchange(connection: Connection): Promise<OpenMatesError | undefined> {
    const { access, transport } = connection;
    const [pin, contact] = await access.read(async (replica) => {
      await requireInPlace(replica);
      return [await replica.log.head(), await lastContact(replica)] as const;
    });
    if (pin.seq === 0 && this.#entry.founding) await this.#found(connection, utf8(this.#entry.founding));
    else await pull(connection, pin);
    if (!transport.embedded) await noteContact(access, contact, this.session.now());
    const unsent = await access.read(async (replica) => {
      await requireInPlace(replica);
      return hasUnsent(replica);
    });
    return unsent ? (await import("../writes/flush.ts")).flush(connection) : undefined;
  }

  async #found(connection: Connection, commit: Uint8Array): Promise<void> {
    const signature = this.session.device.signer().sign("commit", commit);
    const reply = await connection.transport.push(this.id, { commit, signature, parts: [] }, 0);
    if (reply.head.seq === 0)
      fail(reply.refusal?.code ?? "INTEGRITY_ERROR", reply.refusal?.message ?? "The relay made no project.");
    await absorb(connection, EMPTY_HEAD, reply);
  }
}

async function requireInPlace({ log }: Replica): Promise<void> {
  if ((await log.row(rowKey.log))?.moving) fail("PROJECT_MOVED", "The project has moved to another relay.");
}

function explain({ code, message }: OpenMatesError, online: boolean): string {
  if (online) return `The relay refuses this device's queued writes: ${message}`;
  return code === "RELAY_UNREACHABLE" ? message : `The relay turned this device away: ${message}`;
}
