import { admit, partsByChange } from "./admit.ts";
import { type Commit, decodeCommit, type Head, isSignedBy, NO_HASH } from "./commit.ts";
import { type Entry, entryHash, type LifecycleRow } from "./entry.ts";
import { type ErrorCode, fail, integrityError, OpenMatesError } from "./errors.ts";
import { expectManyChecks } from "./fits.ts";
import { erasedBy, ownerOf } from "./parts.ts";
import { type Rows, rowKey } from "./rows.ts";
import { rowsRead } from "./rules/judge.ts";
import { requireKnownRules } from "./rules/log.ts";

/** The part of a log that is already verified. */
export interface LogSource {
  rows(keys: string[]): Promise<Rows>;
  hashAt(seq: number): Promise<string | undefined>;
}

export interface CheckedEntry {
  entry: Entry;
  commit: Commit;
  /** `entry.parts`, by change. */
  parts: Entry["parts"][];
  /** The rows as this entry left them. */
  changed: Rows;
}

/** A missing part that waits for its signed deletion, and the entry that lacks it. */
export type OwedPart = [subject: string, item: string, seq: number];

export interface CheckedPage {
  entries: CheckedEntry[];
  changed: Rows;
}

function sameLifecycle(a: LifecycleRow[], b: LifecycleRow[]): boolean {
  const text = (rows: LifecycleRow[]): string => rows.map((row) => [row.change, row.task, row.from, row.to]).join(";");
  return text(a) === text(b);
}

function tryDecode(bytes: Uint8Array): Commit | null {
  try {
    return decodeCommit(bytes);
  } catch {
    return null;
  }
}

const NOT_THE_RELAYS_FAULT: ErrorCode[] = ["UPGRADE_REQUIRED", "STORAGE_ERROR"];
const MANY_ENTRIES = 250;
const CONTENT_CHANGE = /^(task|comment|record)\./;

/**
 * Checks entries from an untrusted source, page after page. The caller stores each page's result before it passes
 * the next, and may keep what it stored only while `settled`. After a throw the checker is spent.
 */
export class LogChecker {
  head: Head;
  readonly #project: string;
  readonly #source: LogSource;
  readonly #everySignature: boolean;
  /** Missing parts that wait for their signed deletion: subject → item → entry. */
  readonly #owed = new Map<string, Map<string, number>>();

  constructor(
    project: string,
    head: Head,
    source: LogSource,
    { everySignature = false, owed = [] as OwedPart[] } = {},
  ) {
    this.#project = project;
    this.head = head;
    this.#source = source;
    this.#everySignature = everySignature;
    for (const part of owed) this.#owe(...part);
  }

  /** What another checker needs, beside `head`, to go on from here. */
  get owed(): OwedPart[] {
    return [...this.#owed].flatMap(([subject, items]) => [...items].map((item): OwedPart => [subject, ...item]));
  }

  /** Whether a signed deletion accounts for every part that was missing so far. */
  get settled(): boolean {
    return this.#owed.size === 0;
  }

  /** Call at the end of the log. */
  requireSettled(): void {
    for (const items of this.#owed.values()) {
      for (const seq of items.values()) throw integrityError(seq, "A sealed part is missing, and nobody deleted it.");
    }
  }

  async check(entries: Entry[]): Promise<CheckedPage> {
    if (entries.length >= MANY_ENTRIES) await expectManyChecks();
    const commits = entries.map((entry) => tryDecode(entry.commit));
    const keys = new Set<string>([rowKey.log]);
    for (const commit of commits) if (commit) for (const key of rowsRead(commit)) keys.add(key);
    const rows = await this.#source.rows([...keys]);
    const hashes = new Map([
      [0, NO_HASH],
      [this.head.seq, this.head.hash],
    ]);
    const page: CheckedPage = { entries: [], changed: new Map() };

    for (const [index, entry] of entries.entries()) {
      const { head } = this;
      const commit = commits[index];
      try {
        requireKnownRules(rows);
        if (entry.seq !== head.seq + 1) fail("INTEGRITY_ERROR", "It is missing or out of order.");
        if (entry.hash !== entryHash(head.hash, entry)) {
          fail("INTEGRITY_ERROR", "It was altered, or does not follow the history that this device has verified.");
        }
        if (!commit) fail("INTEGRITY_ERROR", "The commit is malformed.");
        const seenHash = hashes.get(commit.seen.seq) ?? (await this.#source.hashAt(commit.seen.seq));
        const verdict = admit({ project: this.#project, commit, bytes: entry.commit, head, seenHash, rows });
        if (!sameLifecycle(verdict.lifecycle, entry.lifecycle)) {
          fail("INTEGRITY_ERROR", "Its lifecycle rows are not the ones that the rules give.");
        }
        const checked = { entry, commit, parts: partsByChange(commit, entry.parts), changed: verdict.changed };
        this.#account(checked);
        page.entries.push(checked);
        for (const [key, value] of verdict.changed) {
          rows.set(key, value);
          page.changed.set(key, value);
        }
      } catch (error) {
        // A forged entry can make an honest one after it fail, or feign newer rules: blame it first.
        this.#checkSignatures(page.entries);
        if (!(error instanceof OpenMatesError) || NOT_THE_RELAYS_FAULT.includes(error.code)) throw error;
        throw integrityError(head.seq + 1, error.message);
      }
      this.head = { seq: entry.seq, hash: entry.hash };
      hashes.set(entry.seq, entry.hash);
    }
    this.#checkSignatures(page.entries);
    return page;
  }

  #owe(subject: string, item: string, seq: number): void {
    const items = this.#owed.get(subject) ?? new Map<string, number>();
    if (!items.has(item)) this.#owed.set(subject, items.set(item, seq));
  }

  #account({ entry, commit, parts }: CheckedEntry): void {
    for (const [index, change] of commit.changes.entries()) {
      if (parts[index]?.includes(null)) {
        const { subject, item } = ownerOf(change);
        this.#owe(subject, item, entry.seq);
      }
      const erased = erasedBy(change);
      const items = erased && this.#owed.get(erased.subject);
      if (items) {
        items.delete(erased.item);
        if (!erased.item || items.size === 0) this.#owed.delete(erased.subject);
      }
    }
  }

  /** A device that signed `seen` has vouched for its own commits up to there, so those need no check of their own. */
  #checkSignatures(entries: CheckedEntry[]): void {
    const vouched = new Map<string, number>();
    let forged: number | undefined;
    for (const { entry, commit } of entries.toReversed()) {
      const upTo = vouched.get(commit.device) ?? 0;
      const covered = entry.seq <= upTo && commit.changes.every(({ type }) => CONTENT_CHANGE.test(type));
      if (covered && !this.#everySignature) continue;
      if (isSignedBy(commit.device, entry)) vouched.set(commit.device, Math.max(upTo, commit.seen.seq));
      else forged = entry.seq;
    }
    if (forged) throw integrityError(forged, "Its signature is not its author's.");
  }
}
