import { type Key, open } from "@openmates/crypto";
import {
  type Change,
  type CheckedPage,
  decodeForeignJson,
  encodePlace,
  fits,
  type LogRow,
  ownerOf,
  type Place,
  type Position,
  partSlots,
  type RecordRow,
  rowKey,
  subjectKey,
  subjectOf,
  type TaskRow,
} from "@openmates/protocol";
import type { Device } from "../account/device.ts";
import { deleteRange, type Transaction, withPrefix } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import { CONTENT_SCHEMAS, type Content, type ContentPurpose } from "../tasks/content.ts";
import { nestsTooDeep } from "../tasks/nesting.ts";
import { VOUCH } from "../tasks/removed-devices.ts";
import type { Derived } from "../tasks/summary.ts";
import { SCHEDULE_KIND, setDueTime } from "./due-time.ts";
import { EpochKeys } from "./epoch-keys.ts";
import { indexTasks } from "./index-tasks.ts";
import { type LogEvent, StoredLog } from "./log.ts";
import { TaskIndex } from "./task-index.ts";

export interface ReplicaOwner {
  project: string;
  slot: number;
  account: string;
  device: Device;
}

export interface StoredRecord {
  id: string;
  version: number;
  /** Who wrote this version. */
  account: string;
  value: Content<"record">;
}

interface Readable<Purpose extends ContentPurpose> {
  content?: Content<Purpose>;
  unreadable?: Derived["unreadable"];
}

/** Bounds the memory of a first sync. Fewer would be slower, since each round may reseal every page of the list. */
const TASKS_AT_ONCE = 25_000;
/** About as many as a batch of tasks has. */
const MOST_SUBJECT_KEYS = 1000;

/** The version that a change writes its parts at. */
export function versionWritten(change: Change): number {
  return "base" in change ? change.base + 1 : 1;
}

export function placeOf(project: string, epoch: number, change: Change, purpose: ContentPurpose): Place {
  return { purpose, project, epoch, ...ownerOf(change), version: versionWritten(change) };
}

/** One project as one transaction sees it, with its content opened. */
export class Replica {
  readonly owner: ReplicaOwner;
  readonly project: string;
  readonly account: string;
  readonly vault: Vault;
  readonly log: StoredLog;
  readonly keys: EpochKeys;
  /** Starts the name of everything that is derived from the log and may be thrown away. */
  readonly indexPrefix: string;
  index: TaskIndex;
  /** Where writes from the outbox are laid over the log: how far the real log reaches. */
  pending: { seq: number; tasks: number } | null = null;
  #indexDeferred = false;
  readonly #subjectKeys = new Map<string, Key>();

  constructor(transaction: Transaction, owner: ReplicaOwner) {
    this.owner = owner;
    this.project = owner.project;
    this.account = owner.account;
    this.vault = owner.device.vault;
    this.log = new StoredLog(transaction, owner.slot);
    this.keys = new EpochKeys(this.log, owner.project, owner.device);
    this.indexPrefix = `${this.log.prefix}i/`;
    this.index = new TaskIndex(this.log, this.vault, this.indexPrefix);
  }

  async state(): Promise<LogRow> {
    return (await this.log.row(rowKey.log)) as LogRow;
  }

  async subjectKey(epoch: number, subject: string): Promise<Key | undefined> {
    const name = `${epoch}/${subject}`;
    const known = this.#subjectKeys.get(name);
    if (known) return known;
    const epochKey = await this.keys.get(epoch);
    if (!epochKey) return undefined;
    const key = subjectKey(epochKey, this.project, subject);
    if (this.#subjectKeys.size === MOST_SUBJECT_KEYS) this.#subjectKeys.clear();
    this.#subjectKeys.set(name, key);
    return key;
  }

  /** Undefined if the change has no such part. Null if it has one that was erased, or does not open or parse. */
  async open<Purpose extends ContentPurpose>(
    { change, epoch, parts }: LogEvent,
    purpose: Purpose,
  ): Promise<Content<Purpose> | null | undefined> {
    const slot = partSlots(change).findIndex((part) => part.purpose === purpose);
    if (slot < 0) return undefined;
    const key = await this.subjectKey(epoch, subjectOf(change));
    const sealed = parts[slot];
    const bytes = key && sealed && open(key, encodePlace(placeOf(this.project, epoch, change, purpose)), sealed);
    if (!bytes) return null;
    try {
      const content = decodeForeignJson<Content<Purpose>>(bytes);
      return fits(CONTENT_SCHEMAS[purpose](), content) && !nestsTooDeep(content) ? content : null;
    } catch {
      return null;
    }
  }

  /** Opens `newest`'s part or, if a member sealed rubbish there, the last one before it that can be read. */
  async lastReadable<Purpose extends ContentPurpose>(
    purpose: Purpose,
    newest: LogEvent | undefined,
  ): Promise<Readable<Purpose>> {
    if (!newest) return {};
    const content = await this.open(newest, purpose);
    if (content) return { content };
    const unreadable = { version: versionWritten(newest.change), account: newest.account };
    for await (const event of this.log.events(subjectOf(newest.change), { beyond: newest.at, reverse: true })) {
      const earlier = await this.open(event, purpose);
      if (earlier) return { content: earlier, unreadable };
    }
    return { unreadable };
  }

  /** A task's current card or body. */
  async current<Purpose extends "card" | "body">(id: string, purpose: Purpose): Promise<Readable<Purpose>> {
    return (await this.currentOfEach([{ id }], purpose))[0] as Readable<Purpose>;
  }

  async currentOfEach<Purpose extends "card" | "body">(
    tasks: { id: string }[],
    purpose: Purpose,
  ): Promise<Readable<Purpose>[]> {
    const rows = await this.log.rows(tasks.map(({ id }) => rowKey.task(id)));
    const places = tasks.flatMap(({ id }): [string, Position][] => {
      const at = (rows.get(rowKey.task(id)) as TaskRow | undefined)?.[purpose];
      return at ? [[id, at]] : [];
    });
    const events = new Map((await this.log.eventsAt(places)).map((event, index) => [places[index]?.[0], event]));
    const found: Readable<Purpose>[] = [];
    for (const { id } of tasks) found.push(await this.lastReadable(purpose, events.get(id)));
    return found;
  }

  async record(kind: string, id: string): Promise<StoredRecord | undefined> {
    const row = await this.log.row(rowKey.record(kind, id));
    const event = row && !row.deleted ? await this.log.event(`${kind}:${id}`, row.at) : undefined;
    const { content } = await this.lastReadable("record", event);
    return row && event && content && { id, version: row.version, account: event.account, value: content };
  }

  async records(kind: string): Promise<StoredRecord[]> {
    const start = rowKey.record(kind, "");
    const records: StoredRecord[] = [];
    for (const [key, row] of await this.log.rowRange<RecordRow>(withPrefix(start))) {
      const record = !row.deleted && (await this.record(kind, key.slice(start.length)));
      if (record) records.push(record);
    }
    return records;
  }

  /** Stores checked entries and takes the keys that they bring. The index follows with `refreshIndex`. */
  async append(page: CheckedPage): Promise<void> {
    await this.dropForecast();
    await this.log.append(page, this.account);
    const bringsKeys = page.entries.some(({ commit }) =>
      commit.changes.some(({ type }) => type === "epoch.start" || type === "device.add"),
    );
    const oldest = bringsKeys ? await this.keys.learn() : undefined;
    const began = oldest === undefined ? undefined : (await this.log.row(rowKey.epoch(oldest)))?.at[0];
    // What was indexed as unreadable may open now.
    if (began !== undefined && began <= (await this.#indexedUpTo())) await this.dropIndex();
  }

  /** Leaves the index as it is during `work`, and then brings it up to date once. */
  async deferringIndex(work: () => Promise<void>): Promise<void> {
    this.#indexDeferred = true;
    await work().finally(() => {
      this.#indexDeferred = false;
    });
    await this.refreshIndex();
  }

  async indexIsCurrent(): Promise<boolean> {
    return (await this.#indexedUpTo()) === (await this.log.head()).seq;
  }

  async refreshIndex(): Promise<void> {
    if (this.#indexDeferred) return;
    const from = await this.#indexedUpTo();
    const { seq } = await this.log.head();
    if (from === seq) return;
    const { changed, deletions, rescheduled } = await this.#changesBetween(from, seq);
    for (let start = 0; start < changed.length; start += TASKS_AT_ONCE) {
      await indexTasks(this, changed.slice(start, start + TASKS_AT_ONCE));
    }
    if (rescheduled) await setDueTime(this, 0);
    if (deletions.length > 0) {
      await new (await import("./search-index.ts")).SearchIndex(this).purge(deletions);
      // After a long sync this is a later transaction than the one that erased their parts.
      this.log.transaction.scrub();
    }
    await this.log.transaction.write([[`${this.indexPrefix}seq`, String(seq)]]);
  }

  /** Notes in a forecast that writes from the outbox made these changes. */
  markPending(changes: Change[]): Promise<void> {
    return this.log.transaction.write(changes.map((change) => [this.#pendingName(subjectOf(change)), "1"]));
  }

  /** For each subject, whether a write to it waits in the outbox. Empty if none waits at all. */
  async arePending(subjects: { id: string }[]): Promise<boolean[]> {
    if (!this.pending) return [];
    return (await this.log.transaction.getMany(subjects.map(({ id }) => this.#pendingName(id)))).map(Boolean);
  }

  /** The stored forecast holds only for the log, the index and the queued writes that it was made from. */
  async dropForecast(): Promise<void> {
    if (!this.pending) await deleteRange(this.log.transaction, withPrefix(this.log.forecastPrefix));
  }

  async dropIndex(): Promise<void> {
    await this.dropForecast();
    await deleteRange(this.log.transaction, withPrefix(this.indexPrefix));
    this.index = new TaskIndex(this.log, this.vault, this.indexPrefix);
  }

  async #changesBetween(
    from: number,
    upTo: number,
  ): Promise<{ changed: string[]; deletions: Change[]; rescheduled: boolean }> {
    if (from === 0) {
      // An empty index lacks every task and holds nothing to purge, so the log need not be read again.
      const start = rowKey.task("");
      const changed: string[] = [];
      for await (const rows of this.log.rowTexts(start))
        for (const [key] of rows) changed.push(key.slice(start.length));
      const schedules = await this.log.rowRange({ ...withPrefix(rowKey.record(SCHEDULE_KIND, "")), limit: 1 });
      return {
        changed,
        deletions: [],
        rescheduled: schedules.length > 0,
      };
    }
    const changed = new Set<string>();
    const deletions: Change[] = [];
    let rescheduled = false;
    for await (const commits of this.log.commitsAfter(from, upTo)) {
      for (const [, { changes }] of commits) {
        for (const change of changes) {
          if (change.type.startsWith("task.")) changed.add(subjectOf(change));
          if (change.type === "task.delete" || change.type === "comment.delete") deletions.push(change);
          rescheduled ||= change.type === "record.put" && (change.kind === SCHEDULE_KIND || change.kind === VOUCH);
        }
      }
    }
    return { changed: [...changed], deletions, rescheduled };
  }

  #pendingName(subject: string): string {
    return `${this.log.prefix}pending/${subject}`;
  }

  async #indexedUpTo(): Promise<number> {
    return Number((await this.log.transaction.get(`${this.indexPrefix}seq`)) ?? 0);
  }
}
