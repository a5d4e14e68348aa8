import { type Key, toHex } from "@openmates/crypto";
import type { Advice, ProjectId, Role, Transport } from "@openmates/protocol";
import type { Notice } from "../model/notice.ts";
import { Device } from "../replica/device.ts";
import { LocalData } from "../store/local-data.ts";
import type { Transaction } from "../store/store.ts";
import { EMBEDDED, type RelayAddress } from "../transport/address.ts";
import { Outages } from "../transport/outages.ts";
import { ignoring } from "../util/ignoring.ts";
import { Queue } from "../util/queue.ts";
import { Background } from "./background.ts";
import {
  CATALOG_KEY,
  type Catalog,
  type Invitation,
  isReconcileDue,
  type ProjectEntry,
  requireProject,
} from "./catalog.ts";
import type { Hooks } from "./hooks.ts";
import { Project } from "./project.ts";
import { fallsBack, openSelected, selectProject } from "./selection.ts";
import type { Environment, Services } from "./services.ts";

/** Someone who has answered a code, and waits to be admitted. */
export interface WaitingAnswer {
  invite_id: string;
  /** Null for a pairing code. */
  role: Role | null;
  answered_by: string;
  log: string;
}

/** One device at work: its keys, its catalog of projects, and its connections. */
export class Session {
  readonly services: Environment;
  /** @internal The same, with the store, the key store and the way to relays. */
  readonly platform: Services;
  /** @internal */
  readonly hooks: Hooks;
  readonly device: Device;
  /** The ids of projects that a watch keeps in sync, and whose reads should not wait for the relay. */
  readonly readLocally = new Set<string>();
  /** @internal The ids of projects whose watch has had all the relay's news, and waits for more. */
  readonly level = new Set<string>();
  /** @internal */
  readonly outages = new Outages();
  /** @internal */
  readonly background: Background = new Background(this);
  /** Set by the board. It then admits a newcomer, or changes which project commands use, only when told to. */
  actsOnlyWhenAsked = false;
  /** Hears each time that an answer is found which such a session leaves waiting. */
  onAnswer?: (answer: WaitingAnswer) => void;
  #callsNotAdmitting = 0;
  #backupCompared: Promise<void> | undefined;
  readonly #told = new Set<string>();
  readonly #transports = new Map<string, Promise<Transport>>();
  readonly #writeQueues = new Map<string, Queue>();
  readonly #attending = new Queue();
  readonly #closers = new Set<() => Promise<void>>();

  /** @internal */
  constructor(services: Services, seed: Key, hooks: Hooks) {
    this.services = services;
    this.platform = services;
    this.device = new Device(seed);
    this.hooks = hooks;
  }

  /** Where this device's key is kept. */
  get keyStoreKind(): string {
    return this.services.token ? "token" : this.platform.keyStore.kind;
  }

  /** The file that holds a spare of that key, if one does. */
  get spareKey(): string | undefined {
    return this.services.token ? undefined : this.platform.keyStore.spare;
  }

  /** Milliseconds since 1970. */
  nowMs(): number {
    return (this.services.now ?? Date.now)();
  }

  /** Unix seconds. */
  now(): number {
    return Math.floor(this.nowMs() / 1000);
  }

  notify(kind: Notice["kind"], message: string, { field, next }: Advice = {}): void {
    this.services.onNotice?.({ kind, message, ...(field && { field }), ...(next && { next }) });
  }

  /** Reads what this device keeps for itself, such as settings. */
  readDevice<T>(work: (data: LocalData) => Promise<T>): Promise<T> {
    return this.platform.store.read((transaction) => work(new LocalData(transaction, this.device.vault, "")));
  }

  /** Changes what this device keeps for itself, with other processes shut out. */
  updateDevice<T>(work: (data: LocalData) => Promise<T>, options?: { durable?: boolean }): Promise<T> {
    return this.platform.store.write((transaction) => work(new LocalData(transaction, this.device.vault, "")), options);
  }

  /** For a state that every call would otherwise report again. */
  notifyOnce(kind: Notice["kind"], message: string, advice?: Advice): void {
    if (!this.#told.has(message)) this.notify(kind, message, advice);
    this.#told.add(message);
  }

  progress(label: string, done: number, total: number): void {
    this.services.onProgress?.({ label, done, total });
  }

  /** @internal The catalog as `transaction` sees it, or a new account's. */
  async catalogIn(transaction: Transaction): Promise<Catalog> {
    const stored = await this.device.vault.get<Catalog>(transaction, CATALOG_KEY);
    return stored ?? (await this.hooks.restoring()).restoreCatalog(this);
  }

  /** The store and its backup differ if either was restored by itself, or if an update was cut short. */
  async #compareWithBackup(): Promise<void> {
    const { store, catalogBackup } = this.platform;
    if (!catalogBackup) return;
    const [stored, copy] = [await store.read((data) => data.get(CATALOG_KEY)), await catalogBackup.loadCatalog()];
    if (typeof stored !== "object" || (copy && toHex(copy) === toHex(stored))) return;
    await (await this.hooks.restoring()).keepNewerCatalog(this);
  }

  #settled(): Promise<void> {
    this.#backupCompared ??= this.#compareWithBackup().catch((error) => {
      this.#backupCompared = undefined;
      throw error;
    });
    return this.#backupCompared;
  }

  /** @internal Call it once the store has committed, so that the backup never holds an update that was undone. */
  async backUpCatalog(): Promise<void> {
    const { store, catalogBackup } = this.platform;
    if (!catalogBackup) return;
    const save = async (transaction: Transaction): Promise<void> => {
      const stored = await transaction.get(CATALOG_KEY);
      if (typeof stored === "object") await catalogBackup.saveCatalog(stored);
    };
    // The update stands, and the next session tries again.
    await store.write(save).catch(ignoring("STORAGE_ERROR", "LOCK_TIMEOUT"));
  }

  async catalog(): Promise<Catalog> {
    await this.#settled();
    const stored = await this.platform.store.read((transaction) =>
      this.device.vault.get<Catalog>(transaction, CATALOG_KEY),
    );
    return stored ?? this.updateCatalog((catalog) => catalog);
  }

  /** @internal */
  updateCatalog<T>(change: (catalog: Catalog, transaction: Transaction) => T | Promise<T>): Promise<T>;
  /** Lets `change` alter the catalog in place, with other processes shut out, and stores it durably. */
  updateCatalog<T>(change: (catalog: Catalog) => T | Promise<T>): Promise<T>;
  async updateCatalog<T>(change: (catalog: Catalog, transaction: Transaction) => T | Promise<T>): Promise<T> {
    await this.#settled();
    const result = await this.platform.store.write(
      async (transaction) => {
        const catalog = await this.catalogIn(transaction);
        const result = await change(catalog, transaction);
        catalog.revision = (catalog.revision ?? 0) + 1;
        await this.device.vault.put(transaction, CATALOG_KEY, catalog);
        return result;
      },
      { durable: true },
    );
    await this.backUpCatalog();
    return result;
  }

  /** Opens the project that a call means. The default one is founded when it is first needed. */
  project(name?: ProjectId): Promise<Project> {
    return openSelected(this, name ?? this.services.project);
  }

  /** The project that a call means: the named one, the configured one, the folder's, or the default one. */
  selectProject(catalog: Catalog, name = this.services.project): ProjectEntry | undefined {
    return selectProject(this, catalog, name);
  }

  /** Call this before creating work in the project `name`. It refuses if a pending join would change which that is. */
  async requireSettledProject(name = this.services.project): Promise<void> {
    if (!(await this.catalog()).joinings?.length) return;
    const catalog = await this.attend();
    if (fallsBack(this, catalog, name)) await (await this.hooks.joining()).refuseWhileJoining(this, catalog);
  }

  /** The catalog, after any codes and unfinished changes of devices have been seen to. With none, it asks no relay. */
  async attend({ onlyUnattended = this.actsOnlyWhenAsked } = {}): Promise<Catalog> {
    const catalog = await this.catalog();
    const { invitations, joinings, projects } = catalog;
    const isNewToken = this.services.token && projects.length === 0;
    const keyIsDue =
      catalog.keyChange ||
      (catalog.accountLog && this.spareKey) ||
      projects.some(({ formerKey, account }) => formerKey && !account);
    if (!keyIsDue && !invitations?.length && !joinings?.length && !isReconcileDue(catalog, this.now()) && !isNewToken)
      return catalog;
    const admits = ({ unattended = false }: Invitation): boolean =>
      (unattended || !onlyUnattended) && this.#callsNotAdmitting === 0;
    await this.#attending.run(async () => (await this.hooks.pending()).attendPending(this, admits));
    return this.catalog();
  }

  /** As `attend`, for a call that should not wait for a slow relay on that account. */
  async attendInPassing(): Promise<Catalog> {
    if (this.services.token || this.#callsNotAdmitting > 0) return this.attend();
    let catalog: Catalog | undefined;
    await this.background.inPassing("pending", async () => {
      catalog = await this.attend();
    });
    return catalog ?? this.catalog();
  }

  /** Runs a call that looks at codes or takes access away. Nobody is admitted in passing meanwhile. */
  async withoutAdmitting<T>(work: () => Promise<T>): Promise<T> {
    this.#callsNotAdmitting++;
    try {
      return await work();
    } finally {
      this.#callsNotAdmitting--;
    }
  }

  /** The projects in use. Whatever guards or keeps data needs `allProjects`. */
  async projects(): Promise<Project[]> {
    return (await this.allProjects()).filter(({ entry }) => !entry.archived);
  }

  /** The archived ones too. */
  async allProjects(): Promise<Project[]> {
    await this.findUnlisted();
    const catalog = await this.attendInPassing();
    const projects: Project[] = [];
    for (const entry of catalog.projects) projects.push(await this.openProject(catalog, entry));
    return projects;
  }

  /** @internal Lists any project that is on the embedded relay, but that a restored catalog has never heard of. */
  async findUnlisted(): Promise<void> {
    const { relay, projects, accountLog, passedOver = [] } = await this.catalog();
    if (relay.url !== EMBEDDED || !this.platform.catalogBackup?.hasEmbeddedRelay()) return;
    const known = new Set([...projects.map(({ id }) => id), accountLog?.id, ...passedOver]);
    // Whoever goes on to use a damaged relay is told of it there.
    const held = await this.transport(relay)
      .then((transport) => transport.projects?.())
      .catch(ignoring("STORAGE_ERROR"));
    if (held?.some((id) => !known.has(id))) await (await this.hooks.restoring()).listEmbeddedProjects(this);
  }

  /** Opens a listed log as it stands, and sees to nothing that is pending. */
  async openById(id: string): Promise<Project> {
    const catalog = await this.catalog();
    return this.openProject(catalog, requireProject(catalog, id));
  }

  async openProject(catalog: Catalog, entry: ProjectEntry): Promise<Project> {
    const writes = this.#writeQueues.get(entry.id) ?? new Queue();
    this.#writeQueues.set(entry.id, writes);
    const project = new Project(this, entry.account ?? catalog.account, entry, writes);
    if (entry.founding) await (await this.hooks.founding()).finishFounding(this, project, catalog.userName);
    if (entry.leaving && !project.isEmbedded) await (await this.hooks.moving()).finishLeaving(project);
    return project;
  }

  /** @internal */
  transport(address: RelayAddress): Promise<Transport> {
    const key = JSON.stringify(address);
    let transport = this.#transports.get(key);
    if (!transport) {
      const onSlow = (label: string, done: number, total: number): void => {
        this.background.noteSlow(address.url, { label, done, total });
        this.progress(label, done, total);
      };
      transport = this.platform
        .connect(address, this.device.signer(), { onSlow })
        .then((opened) => this.outages.guard(opened));
      this.#transports.set(key, transport);
      transport.catch(() => this.#transports.delete(key));
    }
    return transport;
  }

  /** @internal The next call to `transport` connects anew. */
  async disconnect(address: RelayAddress): Promise<void> {
    const key = JSON.stringify(address);
    const transport = await this.#transports.get(key)?.catch(() => undefined);
    this.#transports.delete(key);
    await transport?.close();
  }

  /** Has `stop` run, and finish, while the store is still open. Returns the function that calls that off. */
  beforeClose(stop: () => Promise<void>): () => void {
    this.#closers.add(stop);
    return () => this.#closers.delete(stop);
  }

  /** @internal Fails the requests to distant relays that are under way, and any later ones. */
  async endRequests(): Promise<void> {
    for (const opening of [...this.#transports.values()]) {
      const transport = await opening;
      if (!transport.embedded) await transport.close();
    }
  }

  async close(): Promise<void> {
    await Promise.all([...this.#closers].map((stop) => stop()));
    await this.background.close();
    for (const transport of [...this.#transports.values()]) await (await transport).close();
    this.#transports.clear();
    await this.platform.store.close();
  }
}
