import { deriveKey, type Field, randomBytes, toHex, utf8 } from "@openmates/crypto";
import {
  type Change,
  EMPTY_HEAD,
  fail,
  type Head,
  hasCode,
  type OpenMatesError,
  type Transport,
} from "@openmates/protocol";
import { findProject, type ProjectEntry } from "./account/catalog.ts";
import type { ProjectUpdate, WatchOptions } from "./live/watch.ts";
import type { Queue } from "./queue.ts";
import { type Access, heldAccess, readIndexed, storeAccess } from "./replica/access.ts";
import type { Replica, ReplicaOwner } from "./replica/replica.ts";
import { EMBEDDED, type RelayAddress } from "./services.ts";
import type { Session } from "./session.ts";
import { absorb, type Link, pull } from "./sync.ts";
import { type Intent, idSource, type Write } from "./writes/intents.ts";
import { Inapplicable, type Landing, land } from "./writes/land.ts";
import { discard, enqueue, type QueuedWrite, queuedWrites, reject, scratchView, simulate } from "./writes/outbox.ts";

export interface WriteRequest<T> {
  /** Says what to write, given the newest state. It runs again after each lost race, so it must do nothing else. */
  plan(view: Replica, newId: () => string): Promise<Intent[]>;
  /** Reads the answer. `changes` are what landed: none if nothing needed to change, the first try's on a repeat. */
  result(view: Replica, changes: Change[]): Promise<T>;
  /** Writes that one account makes with the same fields land once. */
  once?: Field[] | ((view: Replica) => Promise<Field[]>);
  /** False if the write needs the relay's answer, as a claim does. */
  queue?: boolean;
}

/** How often a write looks for itself in the log after its reply was lost. */
const LOST_REPLY_TRIES = 3;
/** The time of the last contact is this coarse, so that most reads write nothing. */
const CONTACT_SECONDS = 60;

/** A keyed hash that is the same on every member's device and in every epoch, and tells the relay nothing. */
export async function projectHash(view: Replica, label: string, ...fields: Field[]): Promise<Uint8Array> {
  const key = (await view.keys.get(1)) ?? fail("FORBIDDEN", "This device was not given the project's first key.");
  return deriveKey(key, label, ...fields);
}

/** Reads and writes one project: online through its relay, and otherwise through the replica and the outbox. */
export class Project {
  readonly session: Session;
  readonly id: string;
  readonly name: string;
  readonly owner: ReplicaOwner;
  /** Each step in a transaction of its own, with no sync. */
  readonly local: Access;
  #entry: ProjectEntry;
  readonly #writes: Queue;

  constructor(session: Session, account: string, entry: ProjectEntry, writes: Queue) {
    this.session = session;
    this.id = entry.id;
    this.name = entry.name;
    this.owner = { project: entry.id, slot: entry.slot, account, device: session.device };
    this.local = storeAccess(session.services.store, this.owner);
    this.#entry = entry;
    this.#writes = writes;
  }

  get relay(): RelayAddress {
    return this.#entry.relay;
  }

  get isEmbedded(): boolean {
    return this.relay.url === EMBEDDED;
  }

  async link(): Promise<Link> {
    return this.#linkThrough(this.local, await this.session.transport(this.relay));
  }

  /** Takes in the relay's news and sends the outbox. Throws if the relay cannot be reached. */
  async sync(): Promise<void> {
    await this.#sync(await this.#currentLink());
  }

  /** Syncs if it can, in turn with this session's writes. */
  catchUp(): Promise<{ head: Head; online: boolean }> {
    return this.#writes.run(async () => {
      const online = !(await this.#trySync(await this.#currentLink()));
      return { head: await this.local.read(({ log }) => log.head()), online };
    });
  }

  /**
   * Yields once at the start, and then whenever a verified change lands, the outbox changes, or the relay comes or
   * goes, whichever process on this store brought that about. It keeps the replica in sync, and outlasts outages.
   */
  async *watch(options: WatchOptions = {}): AsyncGenerator<ProjectUpdate> {
    yield* (await import("./live/watch.ts")).watchProject(this, options);
  }

  /** Syncs if it can, then shows `work` the project with any queued writes laid over it. */
  async read<T>(work: (view: Replica) => Promise<T>): Promise<T> {
    if (await this.#trySync(await this.link())) {
      const contact = await this.local.read(lastContact);
      this.session.notify(
        "offline",
        `The relay is out of reach. This is the project ${age(contact, this.session.now())}.`,
      );
    }
    return this.readLocal(work);
  }

  readLocal<T>(work: (view: Replica) => Promise<T>): Promise<T> {
    return readIndexed(this.local, async (replica) => {
      const queued = await queuedWrites(replica);
      return work(queued.length > 0 ? await scratchView(replica, queued) : replica);
    });
  }

  /** Resolves once the write is in the verified log or, with the relay out of reach, durably in the outbox. */
  write<T>(request: WriteRequest<T>): Promise<T> {
    return this.#writes.run(async () => {
      for (;;) {
        const link = await this.link();
        if (!link.transport.embedded) return this.#write(link, request);
        // With the lock held from pull to commit, processes that share the embedded relay never race.
        let held: { result: T } | undefined;
        const locked = this.session.services.store.write(async (transaction) => {
          const { url } = this.relay;
          this.#entry = findProject(await this.session.catalogIn(transaction), this.id) ?? this.#entry;
          if (this.relay.url !== url) return;
          const access = heldAccess(transaction, this.owner);
          held = { result: await this.#write(this.#linkThrough(access, link.transport), request) };
        });
        await locked.catch((error) => {
          if (!held || !hasCode(error, "STORAGE_ERROR")) throw error;
          // The relay has the write, durably, and the replica will catch up. To fail would invite a second one.
          this.session.notify("warning", `This was saved, but the next command may fail. ${error.message}`);
        });
        if (held) return held.result;
      }
    });
  }

  /** Another process may have moved the project since this object was made. */
  async #currentLink(): Promise<Link> {
    this.#entry = findProject(await this.session.catalog(), this.id) ?? this.#entry;
    return this.link();
  }

  #linkThrough(access: Access, transport: Transport): Link {
    const progress = (done: number, total: number): void => this.session.progress(`Syncing ${this.name}`, done, total);
    return { project: this.id, access, transport, progress };
  }

  async #write<T>(link: Link, request: WriteRequest<T>): Promise<T> {
    const random = randomBytes(16);
    const { once } = request;
    const landing: Landing<T> = {
      async id(view) {
        const fields = typeof once === "function" ? await once(view) : once;
        return toHex(fields ? (await projectHash(view, "intent", view.account, ...fields)).subarray(0, 16) : random);
      },
      write: async (view, id) => ({ id, time: this.session.now(), intents: await request.plan(view, idSource(id)) }),
      result: request.result,
    };
    let unreachable: OpenMatesError | null = null;
    let sent = 0;
    while (sent < LOST_REPLY_TRIES) {
      unreachable = await this.#trySync(link);
      if (unreachable) break;
      try {
        sent++;
        return await land(link, landing);
      } catch (error) {
        if (error instanceof Inapplicable) throw error.cause;
        if (!hasCode(error, "RELAY_UNREACHABLE")) throw error;
        unreachable = error;
      }
    }
    if (request.queue === false || link.transport.embedded) {
      const outcome = sent ? "It may have landed: look before you try again." : "Nothing was changed.";
      fail("RELAY_UNREACHABLE", `${unreachable?.message} This cannot wait in the outbox. ${outcome}`);
    }
    const result = await link.access.write((replica) => this.#queue(replica, landing), { durable: true });
    this.session.notify(
      "queued",
      "The relay is out of reach. This is queued, and the next command that reaches it sends it.",
    );
    return result;
  }

  async #queue<T>(replica: Replica, landing: Landing<T>): Promise<T> {
    const view = await scratchView(replica, await queuedWrites(replica));
    const id = await landing.id(view);
    const earlier = await view.log.landed(view.account, id);
    if (earlier) return landing.result(view, earlier);
    const write = await landing.write(view, id);
    const changes = await simulate(view, write);
    await enqueue(replica, write);
    await view.refreshIndex();
    return landing.result(view, changes);
  }

  /** Returns the error if the relay is out of reach. */
  async #trySync(link: Link): Promise<OpenMatesError | null> {
    try {
      await this.#sync(link);
      return null;
    } catch (error) {
      if (hasCode(error, "RELAY_UNREACHABLE") && (await link.access.read((replica) => replica.log.head())).seq > 0)
        return error;
      throw error;
    }
  }

  async #sync(link: Link): Promise<void> {
    const { access, transport } = link;
    const [pin, queued, contact] = await access.read(
      async (replica) => [await replica.log.head(), await queuedWrites(replica), await lastContact(replica)] as const,
    );
    if (pin.seq === 0 && this.#entry.founding) await this.#found(link, utf8(this.#entry.founding));
    else await pull(link, pin);
    for (const write of queued) await this.#send(link, write);
    const now = this.session.now();
    if (!transport.embedded && Math.abs(now - contact) >= CONTACT_SECONDS) {
      await access.write(({ log }) => log.transaction.write([[`${log.prefix}contact`, String(now)]]));
    }
  }

  async #found(link: Link, commit: Uint8Array): Promise<void> {
    const signature = this.session.device.signer().sign("commit", commit);
    const reply = await link.transport.push(this.id, { commit, signature, parts: [] }, 0);
    if (reply.head.seq === 0)
      fail(reply.refusal?.code ?? "INTEGRITY_ERROR", reply.refusal?.message ?? "The relay made no project.");
    await absorb(link, EMPTY_HEAD, reply);
  }

  async #send(link: Link, queued: QueuedWrite): Promise<void> {
    try {
      const write = async (): Promise<Write> => queued;
      await land(link, { id: async () => queued.id, write, result: async () => {} });
      await link.access.write((replica) => discard(replica, queued));
    } catch (error) {
      if (!(error instanceof Inapplicable)) throw error;
      if (await link.access.write((replica) => reject(replica, queued, error.cause), { durable: true })) {
        this.session.notify(
          "rejected",
          `A queued write can no longer apply: ${error.message} It is kept; see: openmates sync`,
        );
      }
    }
  }
}

async function lastContact({ log }: Replica): Promise<number> {
  return Number((await log.transaction.get(`${log.prefix}contact`)) ?? 0);
}

function age(then: number, now: number): string {
  if (then === 0) return "as this device last saw it";
  const minutes = Math.max(1, Math.round((now - then) / 60));
  const [count, unit] =
    minutes < 120
      ? [minutes, "minute"]
      : minutes < 2880
        ? [Math.round(minutes / 60), "hour"]
        : [Math.round(minutes / 1440), "day"];
  return `as of about ${count} ${unit}${count === 1 ? "" : "s"} ago`;
}
