import {
  type CheckedEntry,
  EMPTY_HEAD,
  fail,
  type Head,
  hasCode,
  integrityError,
  LogChecker,
  type Rows,
} from "@openmates/protocol";
import type { Project } from "./project.ts";
import { ReplicaCheck, soundPin } from "./replica/damage.ts";
import { checkPage, expectingLog, type Link, pull, REPAIR_HINT } from "./sync.ts";

export function formatHead({ seq, hash }: Head): string {
  return `${seq}:${hash}`;
}

export function parseHead(typed: string): Head {
  const [, seq, hash] =
    /^(\d{1,10}):([0-9a-f]{64})$/.exec(typed.trim().toLowerCase()) ??
    fail("USAGE", "A head is what verify prints: an entry's number, a colon, and 64 hex digits.");
  return { seq: Number(seq), hash: hash as string };
}

/** The relay's whole log, checked from its first entry with every signature. */
class Audit {
  readonly rows: Rows = new Map();
  /** Row → the entry that last changed it. */
  readonly changedBy = new Map<string, number>();
  readonly hashes: string[] = [EMPTY_HEAD.hash];
  readonly checker: LogChecker;
  readonly #link: Link;
  readonly #replica: ReplicaCheck;

  constructor(link: Link) {
    this.#link = link;
    this.#replica = new ReplicaCheck(link.access);
    const source = {
      rows: async (keys: string[]): Promise<Rows> => new Map(keys.map((key) => [key, this.rows.get(key)])),
      hashAt: async (seq: number): Promise<string | undefined> => this.hashes[seq],
    };
    this.checker = new LogChecker(link.project, EMPTY_HEAD, source, { everySignature: true });
  }

  async catchUp(pin: Head): Promise<void> {
    const { checker } = this;
    for (;;) {
      const page = await expectingLog(pin, this.#link.transport.pull(this.#link.project, checker.head.seq));
      const before = checker.head;
      const checked: CheckedEntry[] = [];
      for (const entry of page.entries) {
        const { entries, changed } = await checker.check([entry]);
        checked.push(...entries);
        for (const [key, row] of changed) {
          this.rows.set(key, row);
          this.changedBy.set(key, entry.seq);
        }
        this.hashes.push(entry.hash);
      }
      checkPage(before, page);
      await this.#replica.compareEntries(checked);
      if (checker.head.seq >= page.head.seq) return checker.requireSettled();
      this.#link.progress(checker.head.seq, page.head.seq);
    }
  }

  require({ seq, hash }: Head, whose: string): void {
    if (seq > this.checker.head.seq) {
      throw integrityError(
        this.checker.head.seq + 1,
        `The log ends before it, but ${whose} is at ${seq}. ${REPAIR_HINT}`,
      );
    }
    if (this.hashes[seq] !== hash)
      throw integrityError(seq, `The relay has another history than ${whose}. ${REPAIR_HINT}`);
  }

  /** No client reads the relay's derived rows, but it judges commits by them. */
  async checkRows(pin: Head): Promise<void> {
    const start = this.checker.head.seq;
    const unseen = new Set(this.rows.keys());
    const wrong = (key: string): Error =>
      integrityError(this.changedBy.get(key) ?? start, `The relay's row ${key} is not what the log gives.`);
    for (let after = ""; ; ) {
      const { head, rows } = await this.#link.transport.rows(this.#link.project, after);
      if (head.seq > this.checker.head.seq) await this.catchUp(pin);
      for (const [key, json] of rows) {
        // A row that others changed during this check cannot be compared.
        if ((this.changedBy.get(key) ?? 0) <= start && json !== JSON.stringify(this.rows.get(key))) throw wrong(key);
        if (key <= after) throw wrong(key);
        unseen.delete(key);
        after = key;
      }
      if (rows.length === 0) break;
    }
    for (const key of unseen) throw wrong(key);
  }

  async checkReplica(): Promise<void> {
    while (!(await this.#replica.finish(this.checker.head, this.rows, this.changedBy))) {
      const pin = await this.#link.access.read(soundPin);
      await this.catchUp(pin);
      this.require(pin, "this device");
    }
  }
}

async function verifyAt(link: Link, other: Head | undefined): Promise<Head> {
  const pin = await link.access.read(soundPin);
  const audit = new Audit(link);
  await audit.catchUp(pin);
  audit.require(pin, "this device");
  if (other) audit.require(other, "the given head");
  await audit.checkRows(pin);
  await audit.checkReplica();
  await pull(link, pin);
  return audit.checker.head;
}

/** Checks the relay's whole copy against the rules, this device's pin and another's head, and the replica against it. */
export async function verifyProject(project: Project, otherHead: string | undefined): Promise<Head> {
  const other = otherHead === undefined ? undefined : parseHead(otherHead);
  try {
    return await verifyAt(await project.link(), other);
  } catch (error) {
    if (!hasCode(error, "INTEGRITY_ERROR", "PROJECT_NOT_FOUND")) throw error;
    // Another process may have moved the project meanwhile.
    const latest = await project.session.openById(project.id);
    if (latest.relay.url === project.relay.url) throw error;
    return verifyProject(latest, otherHead);
  }
}
