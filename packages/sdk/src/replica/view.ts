import { type Key, open } from "@openmates/crypto";
import {
  type Change,
  type ChangeOf,
  type Commit,
  type DeviceRow,
  decodeForeignJson,
  encodePlace,
  type GrantedAi,
  type Head,
  isCurrentDevice,
  type LogRow,
  type MemberRow,
  ownerOf,
  type Place,
  type Position,
  type ProjectId,
  partSlots,
  type RecordRow,
  rowKey,
  subjectKey,
  subjectOf,
  type TaskId,
  type TaskRow,
  whyShutOut,
} from "@openmates/protocol";
import { type Content, type ContentPurpose, isWellFormed, nestsTooDeep } from "../model/content.ts";
import type { Bucket, Derived, TaskSummary } from "../model/summary.ts";
import { LocalData } from "../store/local-data.ts";
import { deleteRange, type Transaction, withPrefix } from "../store/store.ts";
import type { Vault } from "../store/vault.ts";
import type { Device } from "./device.ts";
import { EpochKeys } from "./epoch-keys.ts";
import { type EventRange, type LogEvent, StoredLog } from "./log.ts";
import { type Selection, TaskIndex } from "./task-index.ts";
import { NO_KEY, readTaskKeys, type TaskKeys } from "./task-keys.ts";

/** @internal */
export interface ReplicaOwner {
  project: string;
  slot: number;
  account: string;
  device: Device;
  /** The kinds of record whose every change makes the timer due. */
  timerKinds?: readonly string[];
  /** An agent runs this process, and reads what it prints. */
  inAgentShell?: boolean;
  /** The device's clock, in Unix seconds. */
  now?(): number;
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

export interface RecordRange {
  prefix?: string;
  /** Only ids that sort after this one. */
  after?: string;
  /** Deleted records count towards it. */
  limit?: number;
  /** Lists deleted records too. */
  deleted?: boolean;
}

const TIMER = "due";
const TIMER_SET = "due-set";
/** About as many as a batch of tasks has. */
const MOST_SUBJECT_KEYS = 1000;

/** The version that a change writes its parts at. */
export function versionWritten(change: Change): number {
  return "base" in change ? change.base + 1 : 1;
}

export function placeOf(project: string, epoch: number, change: Change, purpose: ContentPurpose): Place {
  return { purpose, project, epoch, ...ownerOf(change), version: versionWritten(change) };
}

/**
 * One project as one transaction sees it, with its content opened: its tasks, their events, its records and what has
 * changed. This is all that other packages see of a replica.
 */
export class ProjectView {
  /** The project's id. */
  readonly project: ProjectId;
  /** The account and the device that read it. */
  readonly account: string;
  readonly device: string;
  /** @internal */
  readonly owner: ReplicaOwner;
  /** @internal */
  readonly vault: Vault;
  /** @internal */
  readonly log: StoredLog;
  /** @internal */
  readonly keys: EpochKeys;
  /** @internal Starts the name of everything that is derived from the log and may be thrown away. */
  readonly indexPrefix: string;
  /** @internal */
  index: TaskIndex;
  /** @internal Where writes from the outbox are laid over the log: how far the real log reaches. */
  pending: { seq: number; tasks: number } | null = null;
  /** What its ids may start with, the one to show first. Reads and plans find it set. */
  taskKeys: TaskKeys = NO_KEY;
  readonly #subjectKeys = new Map<string, Key>();

  /** @internal */
  constructor(transaction: Transaction, owner: ReplicaOwner) {
    this.owner = owner;
    this.project = owner.project;
    this.account = owner.account;
    this.device = owner.device.id;
    this.vault = owner.device.vault;
    this.log = new StoredLog(transaction, owner.slot);
    this.keys = new EpochKeys(this.log, owner.project, owner.device);
    this.indexPrefix = `${this.log.prefix}i/`;
    this.index = new TaskIndex(this.log, this.vault, this.indexPrefix);
  }

  /** @internal */
  async loadTaskKeys(): Promise<this> {
    this.taskKeys = await readTaskKeys(this);
    return this;
  }

  /** What people call the task with this number, such as `WEB-12`. */
  taskName(number: number): string {
    return `${this.taskKeys[0]}-${number}`;
  }

  async task(id: TaskId): Promise<TaskSummary | undefined> {
    return (await this.index.tasks([id]))[0];
  }

  /** The live tasks among `ids`. */
  tasks(ids: Iterable<TaskId>): Promise<TaskSummary[]> {
    return this.index.tasks(ids);
  }

  /** The first matches in list order. */
  select(selection: Selection): Promise<TaskSummary[]> {
    return this.index.select(selection);
  }

  async subtasks(id: TaskId): Promise<TaskSummary[]> {
    return this.tasks((await this.index.node(id)).children.keys());
  }

  async aliased(alias: string): Promise<TaskSummary[]> {
    return this.tasks(await this.index.aliased(alias));
  }

  /** The ready tasks that are marked auto-claim, are assigned to an AI or were worked on unattended, in list order. */
  forAgents(): Promise<TaskSummary[]> {
    return this.index.forAgents();
  }

  /** Batches of tasks among which are all on `bucket` that these accounts, AIs or threads hold. */
  heldBy(bucket: Bucket, holders: string[]): AsyncGenerator<TaskSummary[]> {
    return this.index.heldOn(bucket, holders);
  }

  /** Of these ids, those that were ever a task's, and whether it is deleted. */
  async knownTasks(ids: string[]): Promise<Map<string, TaskRow>> {
    const rows = await this.log.rows(ids.map(rowKey.task));
    return new Map([...rows].map(([key, row]) => [key.slice(rowKey.task("").length), row as TaskRow]));
  }

  /** Whether any task has been moved by hand in its list. */
  async isReordered(): Promise<boolean> {
    return (await this.index.positions.size()) > 0;
  }

  /** The live tasks in the order of their creation, at most `size` at a time. */
  async *inOrderOfCreation(size: number): AsyncGenerator<TaskSummary[]> {
    const { tasks: last } = await this.state();
    for (let first = 1; first <= last; first += size) {
      const ids = await this.log.rows(Array.from({ length: size }, (_, step) => rowKey.number(first + step)));
      yield await this.tasks(ids.values() as Iterable<string>);
    }
  }

  /** Those of the tasks that have ever had a comment. */
  async discussed(ids: string[]): Promise<Set<string>> {
    const rows = await this.log.rows(ids.map(rowKey.discussion));
    return new Set(ids.filter((id) => rows.has(rowKey.discussion(id))));
  }

  async description(task: TaskId): Promise<string> {
    return (await this.current(task, "body")).content?.description ?? "";
  }

  /** A task's versions, in the log's order or its reverse. */
  events(task: TaskId, range?: EventRange): AsyncGenerator<LogEvent> {
    return this.log.events(task, range);
  }

  comments(task: TaskId, range?: EventRange): AsyncGenerator<LogEvent<ChangeOf<"comment.add">>> {
    return this.log.comments(task, range);
  }

  eventsAndComments(task: TaskId, range?: EventRange): AsyncGenerator<LogEvent> {
    return this.log.eventsAndComments(task, range);
  }

  /** A deleted comment's event stays, without its content. */
  async comment(task: TaskId, id: string): Promise<LogEvent | undefined> {
    const row = await this.log.row(rowKey.comment(task, id));
    return row && this.log.event(task, row.at);
  }

  /** The newest entry that this device has verified. */
  head(): Promise<Head> {
    return this.log.head();
  }

  /** False if a repair has given that entry up. */
  async contains({ seq, hash }: Head): Promise<boolean> {
    return (await this.log.hashAt(seq)) === hash;
  }

  /** The commits after entry `seq`, in order and a batch at a time. */
  changesSince(seq: number, upTo?: number): AsyncGenerator<[seq: number, commit: Commit][]> {
    return this.log.commitsAfter(seq, upTo);
  }

  /** The device that signed an entry. */
  signerOf(seq: number): Promise<string> {
    return this.log.deviceAt(seq);
  }

  /** The time that an entry's author signed. */
  async timeOf(seq: number): Promise<number | undefined> {
    return (await this.log.commitAt(seq))?.time;
  }

  /** The entry that deleted a comment, if one has. */
  deletionOf(comment: LogEvent<ChangeOf<"comment.add">>): Promise<number | undefined> {
    return this.log.deletionOf(comment);
  }

  /** What the rules know of a device that is or was in the project. */
  deviceState(device: string): Promise<DeviceRow | undefined> {
    return this.log.row(rowKey.device(device));
  }

  /** What the rules know of an account that is or was a member. */
  memberState(account: string): Promise<MemberRow | undefined> {
    return this.log.row(rowKey.member(account));
  }

  /** @internal Why this device no longer follows the log, if it does not. */
  async shutOut(): Promise<string | undefined> {
    const member = await this.memberState(this.account);
    let device = await this.deviceState(this.device);
    // A key that this device took after it was shut out is not in the log at all, so its newest one that is counts.
    for (const earlier of Object.keys(this.owner.device.carriedOver?.seeds ?? {}).reverse())
      device ??= await this.deviceState(earlier);
    const isOut = device ? !isCurrentDevice(device, member) : member?.role === null;
    return isOut ? whyShutOut(member, device) : undefined;
  }

  /** The account that a device belongs to, or belonged to. */
  async ownerOfDevice(device: string): Promise<string | undefined> {
    return (await this.deviceState(device))?.account;
  }

  /** The newest epoch, and whether someone has left who knows its key. The next write then starts another. */
  async currentEpoch(): Promise<{ epoch: number; needsEpoch: boolean }> {
    const { epoch, needsEpoch } = await this.state();
    return { epoch, needsEpoch };
  }

  /** The entry that started an epoch. */
  async epochStart(epoch: number): Promise<{ seq: number; time: number; device: string } | undefined> {
    const seq = (await this.log.row(rowKey.epoch(epoch)))?.at[0];
    const commit = seq && (await this.log.commitAt(seq));
    return commit ? { seq, time: commit.time, device: commit.device } : undefined;
  }

  /** The key that all members share in an epoch, to derive others from. Undefined if this device was not given it. */
  epochKey(epoch: number): Promise<Key | undefined> {
    return this.keys.get(epoch);
  }

  /** Names the last change of members or keys. A move or a repair is one too. */
  async accessMark(): Promise<string> {
    const { value: last } = await this.log.events("log", { reverse: true, limit: 1 }).next();
    return last ? ((await this.log.hashAt(last.at[0])) as string) : "";
  }

  /** The AIs that this account may assign tasks to, among those that need a grant. */
  async grants(): Promise<GrantedAi[]> {
    return (await this.memberState(this.account))?.grants ?? [];
  }

  /**
   * The hook for an index of another package's. It is dropped whenever the task index is rebuilt, and can be written
   * only inside `Project.updateDerived`.
   */
  get derived(): LocalData {
    return new LocalData(this.log.transaction, this.vault, this.indexPrefix);
  }

  /** What `Session.readDevice` gives, in this transaction. */
  get deviceData(): LocalData {
    return new LocalData(this.log.transaction, this.vault, "");
  }

  /** Has `Services.timer` rung by the first command at or after `time`, or after the clock is put back. */
  async setTimer(time: number): Promise<void> {
    await this.derived.set(TIMER, Math.min(time, Number.MAX_SAFE_INTEGER));
    await this.derived.setClear([[TIMER_SET, String(this.owner.now?.() ?? 0)]]);
  }

  /** @internal */
  async timerIsDue(now: number): Promise<boolean> {
    const time = await this.derived.get<number>(TIMER);
    if (time === undefined) return false;
    return time <= now || now < Number((await this.derived.getClear(TIMER_SET)) ?? Infinity);
  }

  /** Whether a record of this kind was ever written. To ask needs none of its type's code. */
  async hasRecords(kind: string): Promise<boolean> {
    return (await this.recordIds(kind, { limit: 1, deleted: true })).length > 0;
  }

  /** @internal */
  async recordIds(
    kind: string,
    { prefix = "", after, limit, deleted }: RecordRange = {},
  ): Promise<[string, RecordRow][]> {
    const start = rowKey.record(kind, "");
    const range = { ...withPrefix(start + prefix), limit, ...(after && { from: `${start}${after}!` }) };
    const rows = await this.log.rowRange<RecordRow>(range);
    return rows.flatMap(([key, row]) => (row.deleted && !deleted ? [] : [[key.slice(start.length), row]]));
  }

  /** @internal */
  async state(): Promise<LogRow> {
    return (await this.log.row(rowKey.log)) as LogRow;
  }

  /** @internal */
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
      return isWellFormed(purpose, content) && !nestsTooDeep(content) ? content : null;
    } catch {
      return null;
    }
  }

  /** @internal Opens `newest`'s part or, if a member sealed rubbish there, the last one before it that can be read. */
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
  async current<Purpose extends "card" | "body">(id: TaskId, purpose: Purpose): Promise<Readable<Purpose>> {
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

  /** @internal A record of any kind, unchecked. */
  async record(kind: string, id: string): Promise<StoredRecord | undefined> {
    const row = await this.log.row(rowKey.record(kind, id));
    const event = row && !row.deleted ? await this.log.event(`${kind}:${id}`, row.at) : undefined;
    const { content } = await this.lastReadable("record", event);
    return row && event && content && { id, version: row.version, account: event.account, value: content };
  }

  /** @internal For each subject, whether a write to it waits in the outbox. Empty if none waits at all. */
  async arePending(subjects: { id: string }[]): Promise<boolean[]> {
    if (!this.pending) return [];
    return (await this.log.transaction.getMany(subjects.map(({ id }) => this.pendingName(id)))).map(Boolean);
  }

  /** @internal The stored forecast holds only for the log, the index and the queued writes that it was made from. */
  async dropForecast(): Promise<void> {
    if (!this.pending) await deleteRange(this.log.transaction, withPrefix(this.log.forecastPrefix));
  }

  protected pendingName(subject: string): string {
    return `${this.log.prefix}pending/${subject}`;
  }
}
