import { decodeJson, encodeJson, joinFields, splitFields } from "@openmates/crypto";
import {
  type Change,
  type ChangeOf,
  type CheckedEntry,
  type CheckedPage,
  type Commit,
  EMPTY_HEAD,
  type Entry,
  encodeEntry,
  erasedBy,
  fail,
  type Head,
  LIMITS,
  type LifecycleRow,
  type LogSource,
  NO_HASH,
  ownerOf,
  type PartOwner,
  type Position,
  partSlots,
  type RowKey,
  type Rows,
  rowKey,
  subjectOf,
} from "@openmates/protocol";
import {
  deleteRange,
  type KeyRange,
  scanRange,
  sortable,
  type Transaction,
  type Value,
  withPrefix,
} from "../store/store.ts";

/** One change, filed under its subject with its sealed parts. */
export interface LogEvent<Of extends Change = Change> {
  at: Position;
  /** Its author's signed time. */
  time: number;
  account: string;
  epoch: number;
  change: Of;
  lifecycle?: Pick<LifecycleRow, "from" | "to">;
  /** Set on a comment that was deleted. */
  deleted?: { time: number; account: string; seq?: number };
  parts: Uint8Array[];
}

export interface EventRange {
  /** Only events beyond this one, in the direction of travel. */
  beyond?: Position;
  /** How many are read at a time. */
  limit?: number;
  reverse?: boolean;
}

type Place = [subject: string, at: Position];

/** Comments are filed apart, so that a long discussion is not in the way of a task's versions. */
const COMMENTS = "c";
const CHANGES = "v";
type EventFile = typeof COMMENTS | typeof CHANGES;
/** Edits of comments are filed by comment and version. */
const EDITS = "e";

export type CommentEdit = LogEvent<ChangeOf<"comment.edit">>;

/** The signer of a commit with more changes is filed apart, so that asking who wrote one task does not read them all. */
const LARGE_COMMIT = 10;

function isBefore({ at: a }: LogEvent, { at: b }: LogEvent): boolean {
  return (a[0] - b[0] || a[1] - b[1]) < 0;
}

function encodeEvent({ parts, ...header }: LogEvent): Uint8Array {
  return joinFields([encodeJson(header), ...parts]);
}

function decodeEvent(value: Value): LogEvent {
  const [header, ...parts] = splitFields(value as Uint8Array);
  const event = decodeJson<LogEvent>(header as Uint8Array);
  event.parts = parts;
  return event;
}

function eventsOf({ entry, commit, parts }: CheckedEntry): LogEvent[] {
  const lifecycle = new Map(entry.lifecycle.map(({ change, from, to }) => [change, { from, to }]));
  const { time, account, epoch } = commit;
  return commit.changes.map((change, index) => {
    const own = parts[index] ?? [];
    const kept = own.includes(null) ? [] : (own as Uint8Array[]);
    return { at: [entry.seq, index], time, account, epoch, change, lifecycle: lifecycle.get(index), parts: kept };
  });
}

function isStored(value: Value | undefined, bytes: Uint8Array): boolean {
  return typeof value === "object" && value.length === bytes.length && value.every((byte, at) => byte === bytes[at]);
}

function decodeStoredEntry(value: Value): Entry {
  const [receipt, commit, signature] = splitFields(value as Uint8Array) as [Uint8Array, Uint8Array, Uint8Array];
  return { ...decodeJson<Entry>(receipt), commit, signature, parts: [] };
}

function decodeStoredCommit(value: Value): Commit {
  return decodeJson(splitFields(value as Uint8Array)[1] as Uint8Array);
}

/** A device's verified copy of one log, with its derived rows, as one transaction sees it. It holds no clear content. */
export class StoredLog implements LogSource {
  readonly transaction: Transaction;
  /** Starts every key of this replica. */
  readonly prefix: string;
  readonly #signers = new Map<number, string>();

  constructor(transaction: Transaction, slot: number) {
    this.transaction = transaction;
    this.prefix = `p${slot}/`;
  }

  /** Starts the names under which the outbox's forecast is kept. */
  get forecastPrefix(): string {
    return `${this.prefix}f/`;
  }

  /** The pin: the newest entry that this device has verified. */
  async head(): Promise<Head> {
    const text = await this.transaction.get(`${this.prefix}head`);
    return text === undefined ? EMPTY_HEAD : JSON.parse(text as string);
  }

  async row<Row>(key: RowKey<Row>): Promise<Row | undefined> {
    const text = await this.transaction.get(this.#rowKey(key));
    return text === undefined ? undefined : JSON.parse(text as string);
  }

  async rows(keys: string[]): Promise<Rows> {
    const texts = await this.transaction.getMany(keys.map((key) => this.#rowKey(key)));
    const rows: Rows = new Map();
    for (const [index, text] of texts.entries()) if (text) rows.set(keys[index] as string, JSON.parse(text as string));
    return rows;
  }

  /** Rows in the order of their names. */
  async rowRange<Row>(range: KeyRange): Promise<[key: string, row: Row][]> {
    const start = this.#rowKey("");
    const found = await this.transaction.range({ ...range, from: start + range.from, to: start + range.to });
    return found.map(([key, text]) => [key.slice(start.length), JSON.parse(text as string)]);
  }

  async hashAt(seq: number): Promise<string | undefined> {
    if (seq === 0) return NO_HASH;
    const stored = await this.transaction.get(this.#entryKey(seq));
    return stored === undefined ? undefined : decodeStoredEntry(stored).hash;
  }

  /** The commits after entry `after`, in order. */
  async *commitsAfter(after: number, upTo = Number.MAX_SAFE_INTEGER): AsyncGenerator<[seq: number, commit: Commit][]> {
    for (let seq = after; seq < upTo; ) {
      const found = await this.#entryRange(seq, Math.min(upTo - seq, LIMITS.pageEntries));
      if (found.length === 0) return;
      yield found.map(([, value]) => [++seq, decodeStoredCommit(value)]);
    }
  }

  async commitAt(seq: number): Promise<Commit | undefined> {
    const stored = await this.transaction.get(this.#entryKey(seq));
    return stored === undefined ? undefined : decodeStoredCommit(stored);
  }

  /** The device that signed an entry. */
  async deviceAt(seq: number): Promise<string> {
    const known = this.#signers.get(seq) ?? ((await this.transaction.get(this.#signerKey(seq))) as string | undefined);
    const device = known ?? (await this.commitAt(seq))?.device;
    this.#signers.set(seq, device ?? fail("STORAGE_ERROR", `Entry ${seq} is missing from this device's copy.`));
    return device as string;
  }

  /** The entries after `after` that hold many changes, each with its signer. It reads none of them. */
  async largeEntries(after: number, upTo?: number): Promise<[seq: number, device: string][]> {
    const start = `${this.prefix}s/`;
    const to = upTo === undefined ? withPrefix(start).to : this.#signerKey(upTo + 1);
    const found = await this.transaction.range({ from: this.#signerKey(after + 1), to });
    return found.map(([key, device]) => [Number(key.slice(start.length)), device as string]);
  }

  /** The entry that deleted a comment. Until an old replica has been upgraded, the log is searched. */
  async deletionOf({ change, at, deleted }: LogEvent<ChangeOf<"comment.add">>): Promise<number | undefined> {
    if (!deleted || deleted.seq) return deleted?.seq;
    const deletes = (other: Change): boolean =>
      other.type === "comment.delete" && other.task === change.task && other.comment === change.comment;
    for await (const commits of this.commitsAfter(at[0] - 1))
      for (const [seq, { changes }] of commits) if (changes.some(deletes)) return seq;
  }

  /** The numbers of the entries in which this device's account changed tasks, newest first. */
  async *ownEntries(): AsyncGenerator<number> {
    const range = { from: this.#ownKey(0), to: this.#ownKey((await this.head()).seq + 1), reverse: true, limit: 20 };
    for await (const found of scanRange(this.transaction, range)) for (const [, text] of found) yield Number(text);
  }

  /** The changes of the commit in which an intent landed, if it has. */
  async landed(account: string, intent: string): Promise<Change[] | undefined> {
    const seq = await this.row(rowKey.intent(account, intent));
    return seq ? (await this.commitAt(seq))?.changes : undefined;
  }

  /** One page of whole entries after `after`, as a relay would serve them. */
  async entriesAfter(after: number): Promise<Entry[]> {
    const entries: Entry[] = [];
    let bytes = 0;
    for await (const value of this.#pageOfEntries(after)) {
      const entry = decodeStoredEntry(value);
      for (const [index, change] of decodeJson<Commit>(entry.commit).changes.entries()) {
        const event = await this.#eventOf(change, [entry.seq, index]);
        entry.parts.push(...partSlots(change).map((_, slot) => event?.parts[slot] ?? null));
      }
      bytes += entry.parts.reduce((sum, part) => sum + (part?.length ?? 0), value.length);
      if (bytes > LIMITS.pageBytes && entries.length > 0) break;
      entries.push(entry);
    }
    return entries;
  }

  async #eventOf(change: Change, at: Position): Promise<LogEvent | undefined> {
    const stored = await this.transaction.get(this.#keyOf({ change, at }));
    return stored === undefined ? undefined : decodeEvent(stored);
  }

  /** The edit that gave a comment its newest version, or `version`. The first version has none. */
  async lastEdit(task: string, comment: string, version?: number): Promise<CommentEdit | undefined> {
    const range = { ...this.#editRange(task, comment), reverse: true, limit: 1 };
    if (version) range.to = range.from + sortable(version);
    const [found] = await this.transaction.range(range);
    return found && (decodeEvent(found[1]) as CommentEdit);
  }

  /** The edits of one comment, oldest first, or those of all a task's comments. */
  async *edits(task: string, comment = ""): AsyncGenerator<CommentEdit> {
    for await (const found of scanRange(this.transaction, { ...this.#editRange(task, comment), limit: 50 }))
      yield* found.map(([, value]) => decodeEvent(value) as CommentEdit);
  }

  async event(subject: string, at: Position): Promise<LogEvent | undefined> {
    return (await this.eventsAt([[subject, at]]))[0];
  }

  async eventsAt(places: Place[]): Promise<(LogEvent | undefined)[]> {
    const valuesIn = (file: EventFile, some: Place[]) =>
      this.transaction.getMany(some.map(([subject, at]) => this.#eventKey(subject, file, at)));
    const found = await valuesIn(CHANGES, places);
    const rest = places.filter((_, index) => found[index] === undefined);
    const comments = rest.length > 0 ? (await valuesIn(COMMENTS, rest)).reverse() : [];
    const events: (LogEvent | undefined)[] = [];
    for (const [index, place] of places.entries()) {
      const value = found[index] ?? comments.pop();
      events.push(value ? decodeEvent(value) : await this.#editAt(place));
    }
    return events;
  }

  async #editAt([task, at]: Place): Promise<LogEvent | undefined> {
    const change = (await this.lastEdit(task, "")) && (await this.commitAt(at[0]))?.changes[at[1]];
    return change?.type === "comment.edit" && change.task === task ? this.#eventOf(change, at) : undefined;
  }

  /** A subject's events apart from its comments, in the log's order or its reverse. */
  events(subject: string, range: EventRange = {}): AsyncGenerator<LogEvent> {
    return this.#scan(subject, CHANGES, range);
  }

  comments(task: string, range: EventRange = {}): AsyncGenerator<LogEvent<ChangeOf<"comment.add">>> {
    return this.#scan(task, COMMENTS, range) as AsyncGenerator<LogEvent<ChangeOf<"comment.add">>>;
  }

  async *eventsAndComments(task: string, range: EventRange = {}): AsyncGenerator<LogEvent> {
    const comments = this.comments(task, range);
    let comment = await comments.next();
    for await (const event of this.events(task, range)) {
      for (; !comment.done && isBefore(comment.value, event) === !range.reverse; comment = await comments.next()) {
        yield comment.value;
      }
      yield event;
    }
    if (!comment.done) yield comment.value;
    yield* comments;
  }

  async *#scan(
    subject: string,
    file: EventFile,
    { beyond, limit = 200, reverse }: EventRange,
  ): AsyncGenerator<LogEvent> {
    const range = { ...withPrefix(this.#filePrefix(subject, file)), limit, reverse };
    if (beyond && reverse) range.to = this.#eventKey(subject, file, beyond);
    else if (beyond) range.from = `${this.#eventKey(subject, file, beyond)}!`;
    for await (const found of scanRange(this.transaction, range)) yield* found.map(([, value]) => decodeEvent(value));
  }

  /** Stores checked entries, erases what they delete, and moves the pin. */
  async append({ entries, changed }: CheckedPage, ownAccount: string): Promise<void> {
    const last = entries.at(-1)?.entry;
    if (!last) return;
    await this.#upgradeTombstones();
    const batch: [string, Value][] = [[`${this.prefix}head`, JSON.stringify({ seq: last.seq, hash: last.hash })]];
    const erasures: LogEvent[] = [];
    for (const [key, row] of changed) batch.push([this.#rowKey(key), JSON.stringify(row)]);
    for (const checked of entries) {
      batch.push([this.#entryKey(checked.entry.seq), encodeEntry({ ...checked.entry, parts: [] })]);
      const { account, device, changes } = checked.commit;
      if (changes.length > LARGE_COMMIT) batch.push([this.#signerKey(checked.entry.seq), device]);
      if (account === ownAccount && changes.some((change) => "task" in change)) {
        batch.push([this.#ownKey(checked.entry.seq), String(checked.entry.seq)]);
      }
      for (const event of eventsOf(checked)) {
        if (erasedBy(event.change)) erasures.push(event);
        else batch.push([this.#keyOf(event), encodeEvent(event)]);
      }
    }
    await this.transaction.write(batch);
    for (const erasure of erasures) await this.#erase(erasure);
  }

  async holdsEntry(entry: Entry): Promise<boolean> {
    return isStored(await this.transaction.get(this.#entryKey(entry.seq)), encodeEntry({ ...entry, parts: [] }));
  }

  /** The changes of an entry that are not filed here as `append` files them. Those since erased are among them. */
  async changesNotHeld(checked: CheckedEntry): Promise<Change[]> {
    const events = eventsOf(checked).filter(({ change }) => !erasedBy(change));
    const stored = await this.transaction.getMany(events.map((event) => this.#keyOf(event)));
    return events.filter((event, index) => !isStored(stored[index], encodeEvent(event))).map(({ change }) => change);
  }

  /** The rows whose names start with `prefix`, in order, a batch at a time. */
  async *rowTexts(prefix = ""): AsyncGenerator<[key: string, json: string][]> {
    const start = this.#rowKey("");
    for await (const found of scanRange(this.transaction, withPrefix(start + prefix))) {
      yield found.map(([key, text]) => [key.slice(start.length), text as string]);
    }
  }

  /** Drops the entries, the pin and all that is derived from them. */
  async clear(): Promise<void> {
    this.#signers.clear();
    for (const kind of ["l", "r", "e", "o", "s", "i", "f"])
      await deleteRange(this.transaction, withPrefix(`${this.prefix}${kind}/`));
    await this.transaction.write([[`${this.prefix}head`, null]]);
  }

  /** Sets a row with no entry behind it. Only for a forecast. */
  pretend<Row>(key: RowKey<Row>, row: Row): Promise<void> {
    return this.transaction.write([[this.#rowKey(key), JSON.stringify(row)]]);
  }

  /** Starts the names under which the content of abandoned branches is kept: all of it, or one owner's. */
  abandonedPrefix({ subject, item }: PartOwner = { subject: "", item: "" }): string {
    return `${this.prefix}${["a", subject, item].filter(Boolean).join("/")}/`;
  }

  /** Where this device keeps unsent text about a task or a comment, so that it is erased with that. */
  draftPrefix({ subject, item }: PartOwner = { subject: "", item: "" }): string {
    return `${this.prefix}${["d", subject, item].filter(Boolean).join("/")}/`;
  }

  async hasAbandoned(head: Head): Promise<boolean> {
    return (await this.transaction.get(this.#abandonedKey(head))) !== undefined;
  }

  /** Becomes a copy of `other`, which has the same slot in another store. The entries from `first` on are set aside. */
  async replaceWith(other: StoredLog, first: Head): Promise<void> {
    const abandoned = await this.#entryRange(first.seq - 1, Number.MAX_SAFE_INTEGER);
    await this.transaction.write(abandoned.map(([, entry]) => [this.#abandonedKey(decodeStoredEntry(entry)), entry]));
    await this.clear();
    await this.transaction.write(await other.transaction.range(withPrefix(this.prefix)));
    this.transaction.scrub();
  }

  /** Version 0.1.0 did not note which entry deleted a comment. This fills that in, once. */
  async #upgradeTombstones(): Promise<void> {
    const done = `${this.prefix}tombstones`;
    if (await this.transaction.get(done)) return;
    for await (const commits of this.commitsAfter(0))
      for (const [seq, { changes, time, account }] of commits)
        for (const change of changes)
          if (change.type === "comment.delete") await this.#erase({ change, at: [seq, 0], time, account });
    await this.transaction.write([[done, "1"]]);
  }

  async #erase({ change, at, time, account }: Omit<LogEvent, "epoch" | "parts">): Promise<void> {
    const subject = subjectOf(change);
    this.transaction.scrub();
    await deleteRange(this.transaction, withPrefix(this.abandonedPrefix(ownerOf(change))));
    await deleteRange(this.transaction, withPrefix(this.draftPrefix(ownerOf(change))));
    if (change.type === "comment.delete") {
      const row = await this.row(rowKey.comment(subject, change.comment));
      const comment = row && (await this.event(subject, row.at));
      if (!comment) return;
      const tombstone = { deleted: { time, account, seq: at[0] }, parts: [] };
      const batch: [string, Value][] = [[this.#keyOf(comment), encodeEvent({ ...comment, ...tombstone })]];
      for await (const edit of this.edits(subject, change.comment))
        batch.push([this.#keyOf(edit), encodeEvent({ ...edit, ...tombstone })]);
      await this.transaction.write(batch);
    } else {
      await deleteRange(this.transaction, this.#editRange(subject, ""));
      // A record can be written again after its deletion, so only what came before goes.
      for (const file of [CHANGES, COMMENTS] as const) {
        const from = this.#filePrefix(subject, file);
        await deleteRange(this.transaction, { from, to: this.#eventKey(subject, file, at) });
      }
    }
  }

  /** Reads twice as many each time, because a few large entries may fill the page. */
  async *#pageOfEntries(after: number): AsyncGenerator<Value> {
    for (let read = 0; read < LIMITS.pageEntries; ) {
      const found = await this.#entryRange(after + read, Math.min(read + 1, LIMITS.pageEntries - read));
      if (found.length === 0) return;
      for (const [, value] of found) yield value;
      read += found.length;
    }
  }

  #entryRange(after: number, limit: number): Promise<[string, Value][]> {
    return this.transaction.range({ ...withPrefix(`${this.prefix}l/`), from: this.#entryKey(after + 1), limit });
  }

  #abandonedKey({ seq, hash }: Head): string {
    return `${this.prefix}b/${sortable(seq)}.${hash}`;
  }

  #signerKey(seq: number): string {
    return `${this.prefix}s/${sortable(seq)}`;
  }

  #ownKey(seq: number): string {
    return `${this.prefix}o/${sortable(seq)}`;
  }

  #rowKey(key: string): string {
    return `${this.prefix}r/${key}`;
  }

  #entryKey(seq: number): string {
    return `${this.prefix}l/${sortable(seq)}`;
  }

  #filePrefix(subject: string, file: EventFile): string {
    return `${this.prefix}e/${subject}/${file}`;
  }

  #eventKey(subject: string, file: EventFile, [seq, index]: Position): string {
    return `${this.#filePrefix(subject, file)}${sortable(seq)}.${sortable(index, 3)}`;
  }

  #editRange(task: string, comment: string): KeyRange {
    return withPrefix(`${this.prefix}e/${task}/${EDITS}${comment}`);
  }

  #keyOf({ change, at }: Pick<LogEvent, "change" | "at">): string {
    if (change.type === "comment.edit")
      return this.#editRange(change.task, change.comment).from + sortable(change.base);
    return this.#eventKey(subjectOf(change), change.type === "comment.add" ? COMMENTS : CHANGES, at);
  }
}
