import { randomKey } from "@openmates/crypto";
import { accountId, type Transport } from "@openmates/protocol";
import {
  CATALOG_KEY,
  type Catalog,
  DEFAULT_PROJECT_NAME,
  findProject,
  type ProjectEntry,
  requireProject,
} from "./account/catalog.ts";
import { Device } from "./account/device.ts";
import { Outages } from "./outages.ts";
import { Project } from "./project.ts";
import { Queue } from "./queue.ts";
import { EMBEDDED, type Notice, type RelayAddress, type Services } from "./services.ts";
import type { Transaction } from "./store/store.ts";

/** One device at work: its keys, its catalog of projects, and its connections. */
export class Session {
  readonly services: Services;
  readonly device: Device;
  /** The ids of projects that a watch keeps in sync, and whose reads should not wait for the relay. */
  readonly readLocally = new Set<string>();
  readonly outages = new Outages();
  readonly #transports = new Map<string, Promise<Transport>>();
  readonly #writeQueues = new Map<string, Queue>();
  readonly #attending = new Queue();
  readonly #closers = new Set<() => Promise<void>>();

  private constructor(services: Services, device: Device) {
    this.services = services;
    this.device = device;
  }

  static async open(services: Services): Promise<Session> {
    const seed = services.token
      ? (await import("./account/token-session.ts")).seedOfToken(services.token)
      : ((await services.keyStore.load()) ?? (await services.keyStore.create(randomKey())));
    return new Session(services, new Device(seed));
  }

  /** Unix seconds. */
  now(): number {
    return Math.floor((this.services.now ?? Date.now)() / 1000);
  }

  notify(kind: Notice["kind"], message: string): void {
    this.services.onNotice?.({ kind, message });
  }

  progress(label: string, done: number, total: number): void {
    this.services.onProgress?.({ label, done, total });
  }

  /** The catalog as `transaction` sees it, or a new account's. */
  async catalogIn(transaction: Transaction): Promise<Catalog> {
    const stored = await this.device.vault.get<Catalog>(transaction, CATALOG_KEY);
    if (stored) return stored;
    const { restoreCatalog } = await import("./account/restore.ts");
    return restoreCatalog(this, async () => ({
      account: accountId(this.device.id),
      proof: await this.device.prove(),
      userName: this.services.userName(),
      relay: { url: EMBEDDED },
      projects: [],
      slotsUsed: 0,
      defaultProject: null,
      links: {},
    }));
  }

  async catalog(): Promise<Catalog> {
    const stored = await this.services.store.read((transaction) =>
      this.device.vault.get<Catalog>(transaction, CATALOG_KEY),
    );
    return stored ?? this.updateCatalog((catalog) => catalog);
  }

  /** Lets `change` alter the catalog in place, with other processes shut out, and stores it durably. */
  updateCatalog<T>(change: (catalog: Catalog, transaction: Transaction) => T | Promise<T>): Promise<T> {
    return this.services.store.write(
      async (transaction) => {
        const catalog = await this.catalogIn(transaction);
        const result = await change(catalog, transaction);
        const sealed = this.device.vault.seal(CATALOG_KEY, catalog);
        await transaction.write([[CATALOG_KEY, sealed]]);
        await this.services.remains?.saveCatalog(sealed);
        return result;
      },
      { durable: true },
    );
  }

  /** The project that a call means: the named one, the configured one, the folder's, or the default one. */
  selectProject(catalog: Catalog, name: string | undefined = this.services.project): ProjectEntry | undefined {
    const meansDefault = name?.toLowerCase() === DEFAULT_PROJECT_NAME && !catalog.defaultProject;
    if (name !== undefined) return meansDefault ? findProject(catalog, name) : requireProject(catalog, name);
    const hasLinks = Object.keys(catalog.links).length > 0;
    const linked = hasLinks
      ? this.services.folder?.().lookup.find((path) => Object.hasOwn(catalog.links, path))
      : undefined;
    const id = linked === undefined ? catalog.defaultProject : catalog.links[linked];
    return id ? findProject(catalog, id) : undefined;
  }

  /** Opens the project that a call means. The default one is founded when it is first needed. */
  async project(name?: string): Promise<Project> {
    let catalog = await this.attend();
    if (catalog.accountLog && !this.#knows(catalog, name)) {
      // Another of the account's devices may have made it.
      await (await import("./account/reconcile.ts")).reconcileIfReachable(this);
      catalog = await this.catalog();
    }
    const entry = this.selectProject(catalog, name);
    if (entry) return this.openProject(catalog, entry);
    const { planProject } = await import("./account/founding.ts");
    const id = await this.updateCatalog((latest) => {
      const planned = this.selectProject(latest, name) ?? findProject(latest, DEFAULT_PROJECT_NAME);
      latest.defaultProject = (planned ?? planProject(this, latest, DEFAULT_PROJECT_NAME)).id;
      return latest.defaultProject;
    });
    return this.project(id);
  }

  #knows(catalog: Catalog, name: string | undefined = this.services.project): boolean {
    return !!(name === undefined ? this.selectProject(catalog) : findProject(catalog, name));
  }

  /** The catalog, after any codes and unfinished changes of devices have been seen to. With none, it asks no relay. */
  async attend(): Promise<Catalog> {
    const catalog = await this.catalog();
    const { invitations, joinings, reconcileAt = Infinity, projects } = catalog;
    const isNewToken = this.services.token && projects.length === 0;
    if (!invitations?.length && !joinings?.length && reconcileAt > this.now() && !isNewToken) return catalog;
    await this.#attending.run(async () => (await import("./team/pending.ts")).attendPending(this));
    return this.catalog();
  }

  async projects(): Promise<Project[]> {
    const catalog = await this.attend();
    const projects: Project[] = [];
    for (const entry of catalog.projects) projects.push(await this.openProject(catalog, entry));
    return projects;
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
    if (entry.founding) await (await import("./account/founding.ts")).finishFounding(this, project, catalog.userName);
    if (entry.leaving && !project.isEmbedded) await (await import("./move-relay.ts")).finishLeaving(project);
    return project;
  }

  transport(address: RelayAddress): Promise<Transport> {
    const key = JSON.stringify(address);
    let transport = this.#transports.get(key);
    if (!transport) {
      transport = this.services.connect(address, this.device.signer()).then((opened) => this.outages.guard(opened));
      this.#transports.set(key, transport);
      transport.catch(() => this.#transports.delete(key));
    }
    return transport;
  }

  /** Has `stop` run, and finish, while the store is still open. Returns the function that calls that off. */
  beforeClose(stop: () => Promise<void>): () => void {
    this.#closers.add(stop);
    return () => this.#closers.delete(stop);
  }

  async close(): Promise<void> {
    await Promise.all([...this.#closers].map((stop) => stop()));
    for (const transport of [...this.#transports.values()]) await (await transport).close();
    this.#transports.clear();
    await this.services.store.close();
  }
}
