import { deriveKey, type Field } from "@openmates/crypto";
import {
  type CallWait,
  fail,
  type Head,
  type HeldDelivery,
  type HookRequest,
  type ProjectId,
  suggest,
  type Transport,
} from "@openmates/protocol";
import { subscribedAccounts } from "../people/subscribers.ts";
import { type Access, readIndexed, storeAccess } from "../replica/access.ts";
import { countIsDue } from "../replica/trash-index.ts";
import type { ProjectView, ReplicaOwner } from "../replica/view.ts";
import type { Transaction } from "../store/store.ts";
import type { Connection } from "../sync/pull.ts";
import { EMBEDDED, type RelayAddress } from "../transport/address.ts";
import type { Queue } from "../util/queue.ts";
import { queued, rejected } from "../writes/outbox.ts";
import { isSlow, mayBeNews, syncBriefly, syncLater } from "./brief-sync.ts";
import { type Catalog, findProject, type ProjectEntry, requireProject } from "./catalog.ts";
import type { Session } from "./session.ts";
import { explain, syncOrThrow, tell, trySync, warnOfSetback } from "./syncing.ts";
import type { ProjectUpdate, WatchOptions } from "./updates.ts";
import { type Plan, type WriteRequest, write, writeSeries } from "./writing.ts";

/** A keyed hash that is the same on every member's device and in every epoch, and tells the relay nothing. */
export async function projectHash(view: ProjectView, label: string, ...fields: Field[]): Promise<Uint8Array> {
  const key = (await view.epochKey(1)) ?? fail("FORBIDDEN", "This device was not given the project's first key.");
  return deriveKey(key, label, ...fields);
}

/** Where a replica keeps the mark that was last acknowledged. */
const accessMarkName = ({ log }: ProjectView): string => `${log.prefix}hooks`;

/** Reads and writes one project: online through its relay, and otherwise through the replica and the outbox. */
export class Project {
  readonly session: Session;
  readonly id: ProjectId;
  readonly name: string;
  /** @internal */
  readonly owner: ReplicaOwner;
  /** @internal Each step in a transaction of its own, with no sync. */
  readonly local: Access;
  /** @internal Its entry in the catalog, as last read. */
  entry: ProjectEntry;
  /** @internal The session's writes to this project take turns. */
  readonly turns: Queue;
  /** Whether reads and writes through this object wait for a slow relay. Whatever needs its answer sets this. */
  needsRelay = false;
  /** @internal Set by a call that reads twice, so that the second read does not ask the relay again. */
  isSynced = false;

  /** @internal */
  constructor(session: Session, account: string, entry: ProjectEntry, turns: Queue) {
    const { device, platform } = session;
    this.session = session;
    this.id = entry.id;
    this.name = entry.name;
    this.owner = {
      project: entry.id,
      slot: entry.slot,
      now: () => session.now(),
      // A runner or a board holds on to a project while its account is replaced.
      get account() {
        return (!entry.account && device.carriedOver?.accounts[account]) || account;
      },
      device,
      timerKinds: platform.timer?.kinds,
      inAgentShell: session.services.caller !== undefined,
    };
    this.local = storeAccess(platform.store, this.owner);
    this.entry = entry;
    this.turns = turns;
  }

  /** The account that this device works as here. */
  get account(): string {
    return this.owner.account;
  }

  get relay(): RelayAddress {
    return this.entry.relay;
  }

  get isEmbedded(): boolean {
    return this.relay.url === EMBEDDED;
  }

  /** Takes in the relay's news and sends the outbox. Throws if the relay cannot be reached, or refuses a write. */
  async sync(): Promise<void> {
    this.needsRelay = true;
    const error = await syncOrThrow(this);
    await tell(this);
    if (error) {
      const next = suggest("To take them out of line", "sync", { setAside: true });
      fail(error.code, `${explain({ error, online: true })} They stay queued.`, next);
    }
    await this.#followAccess();
    await this.#expireTrash();
  }

  /** Syncs if it can, after this session's earlier writes. Later ones do not wait with it for a distant relay. */
  async catchUp(wait: CallWait = {}): Promise<{ head: Head; online: boolean }> {
    this.needsRelay ||= !wait.brief;
    const sync = async (): Promise<{ head: Head; online: boolean }> => {
      const online = (await trySync(this, wait))?.online ?? true;
      return { head: await this.head(), online };
    };
    const inTurn = await this.turns.run(async () => {
      this.hasMoved(await this.session.catalog());
      return this.isEmbedded ? sync() : undefined;
    });
    return inTurn ?? sync();
  }

  /** The newest entry that this device has verified. It asks no relay. */
  head(): Promise<Head> {
    return this.local.read((view) => view.head());
  }

  /** How many queued writes could not apply, and wait for the user. */
  async countRejected(): Promise<number> {
    return (await this.local.read((view) => rejected.names(view))).length;
  }

  /**
   * Yields once at the start, and then whenever a verified change lands, the outbox changes, or the relay comes or
   * goes, whichever process on this store brought that about. It keeps the replica in sync, and outlasts outages.
   */
  async *watch(options: WatchOptions = {}): AsyncGenerator<ProjectUpdate> {
    yield* (await this.session.hooks.watching()).watchProject(this, options);
  }

  /** Syncs if it can, then shows `work` the project with any queued writes laid over it. */
  async read<T>(work: (view: ProjectView) => Promise<T>): Promise<T> {
    if (this.isSynced) return this.readLocal(work);
    const { session, local } = this;
    const setback = !session.readLocally.has(this.id) && (await syncBriefly(this));
    if (setback) {
      if (isSlow(setback)) await syncLater(this);
      await warnOfSetback(this, setback);
      const { forecastLags, keepForecast } = await session.hooks.offline();
      if (await local.read(forecastLags)) await local.write(keepForecast);
    } else await this.attendDue();
    await tell(this);
    return this.readLocal(async (view) => {
      const reason = await view.shutOut();
      // A script must not take a frozen copy for the project.
      if (reason && session.services.token) fail("FORBIDDEN", "This token has been revoked. Ask for a new one.");
      // The board says so itself, for as long as the project is on show.
      if (reason && !session.actsOnlyWhenAsked)
        session.notify("warning", `${reason} This is ${this.name} as it was until then.`);
      return work(view);
    }).catch((error) => {
      if (!isSlow(setback) || !mayBeNews(error)) throw error;
      this.needsRelay = true;
      return this.read(work);
    });
  }

  /** As `read`, with no sync. */
  readLocal<T>(work: (view: ProjectView) => Promise<T>): Promise<T> {
    return readIndexed(this.local, async (replica) => {
      if (await queued.isEmpty(replica)) return work(replica);
      return work(await (await this.session.hooks.offline()).readForecast(replica));
    });
  }

  /** The project as the relay has confirmed it, with no sync and no queued writes. The task index may lag. */
  readConfirmed<T>(work: (view: ProjectView) => Promise<T>): Promise<T> {
    return this.local.read(async (replica) => work(await replica.loadTaskKeys()));
  }

  /** Resolves once the write is in the verified log or, with the relay out of reach, durably in the outbox. */
  async write<T>(request: WriteRequest<T>): Promise<T> {
    const result = await write(this, request);
    // The write stands, so nothing may fail now. It may have started an epoch.
    await this.#followAccess().catch(() => {});
    return result;
  }

  /**
   * Call this before a write that only `version` of the rules allows, and never inside a plan. It raises a log on the
   * embedded relay, and says so. For a shared one it throws `UPGRADE_REQUIRED`, since its members must agree.
   * @param feature - What needs it, as the start of a sentence: "The trash".
   */
  async requireRules(version: number, feature: string): Promise<void> {
    if ((await this.local.read((view) => view.state())).rules >= version) return;
    await (await this.session.hooks.raising()).requireRules(this, version, feature);
  }

  /** A write that never queues, and has no answer but that it has landed. */
  land(plan: Plan, once?: Field[]): Promise<void> {
    return this.write({ plan, once, queue: false, result: async () => {} });
  }

  /**
   * Makes several large writes, none of which queues. Each still lands by itself, but with the embedded relay they
   * share one transaction of the replica and one update of its index, so their plans must not read the index.
   */
  writeSeries(work: (write: (plan: Plan) => Promise<void>) => Promise<void>): Promise<void> {
    return writeSeries(this, work);
  }

  /** Lets `work` write `view.derived` and the timer, with other processes shut out. */
  updateDerived<T>(work: (view: ProjectView) => Promise<T>): Promise<T> {
    return this.local.write(async (replica) => {
      await replica.refreshIndex();
      return work(await replica.loadTaskKeys());
    });
  }

  /** Runs the extensions' work that is due, and erases old trash. Otherwise it costs a look-up for each. */
  async attendDue(): Promise<void> {
    await this.#followAccess();
    const { timer } = this.session.services;
    if (timer && (await this.local.read((view) => view.timerIsDue(this.session.now())))) await timer.ring(this);
    await this.#expireTrash();
  }

  async #expireTrash(): Promise<void> {
    if (await this.local.read((view) => countIsDue(view, this.session.now())))
      await (await this.session.hooks.expiring()).expireTrash(this);
  }

  /** Runs `Extensions.accessChange` if it is due. With no record of its kind, that costs one look-up. */
  async #followAccess(): Promise<void> {
    const { accessChange } = this.session.services;
    if (this.isEmbedded || !accessChange) return;
    const isDue = async (view: ProjectView): Promise<boolean> =>
      (await view.recordIds(accessChange.kind, { limit: 1, deleted: true })).length > 0 &&
      (await view.log.transaction.get(accessMarkName(view))) !== (await view.accessMark());
    if (await this.local.read(isDue)) await accessChange.handle(this);
  }

  /** Records that `Extensions.accessChange` has dealt with all up to this `ProjectView.accessMark`. */
  acknowledgeAccess(mark: string): Promise<void> {
    return this.local.write((view) => view.log.transaction.write([[accessMarkName(view), mark]]));
  }

  /** Works with the mailboxes in which the relay holds deliveries from outside. */
  async relayHooks(request: HookRequest, signal?: AbortSignal): Promise<HeldDelivery[]> {
    return (await this.transport()).hooks(this.id, request, signal);
  }

  /** @internal */
  transport(): Promise<Transport> {
    return this.session.transport(this.relay);
  }

  /** @internal */
  async connect(access = this.local, wait?: CallWait): Promise<Connection> {
    const progress = (done: number, total: number): void => this.session.progress(`Syncing ${this.name}`, done, total);
    const plain = await this.transport();
    const transport: Transport = wait
      ? {
          ...plain,
          pull: (project, after, options) => plain.pull(project, after, { ...options, ...wait }),
          push: (project, commit, after, options) => plain.push(project, commit, after, { ...options, ...wait }),
        }
      : plain;
    const wakesFor: Connection["wakesFor"] = async (replica, unsent) => {
      const accounts = plain.embedded ? [] : await subscribedAccounts(replica);
      if (accounts.length === 0) return undefined;
      const asked = this.session.hooks.waking().then((code) => code.wakesFor(this.session, replica, unsent, accounts));
      // A missed notification must never cost the write.
      return asked.catch(() => undefined);
    };
    return { project: this.id, access, transport, progress, wakesFor };
  }

  /** @internal Records that the project is at `address` from now on, after `first` has run under the store's lock. */
  async settleAt(address: RelayAddress, first?: (transaction: Transaction) => Promise<void>): Promise<void> {
    this.entry = await this.session.updateCatalog(async (catalog, transaction) => {
      await first?.(transaction);
      const entry = requireProject(catalog, this.id);
      if (entry.relay.url !== address.url && entry.relay.url !== EMBEDDED) entry.formerRelay = entry.relay;
      entry.relay = address;
      if (entry === catalog.accountLog) catalog.relay = address;
      return entry;
    });
  }

  /** @internal Takes its entry from `catalog`, and says whether another process has moved it to another relay. */
  hasMoved(catalog: Catalog): boolean {
    const { url } = this.relay;
    this.entry = findProject(catalog, this.id) ?? this.entry;
    return this.relay.url !== url;
  }
}
