import { EMPTY_HEAD, type Head, hasCode, integrityError, LogChecker, MOST_HEADS, parseHead } from "@openmates/protocol";
import type { Project } from "../project/project.ts";
import { memoryStore } from "../store/memory.ts";
import type { Store } from "../store/store.ts";
import { tradeHeads } from "../sync/heads.ts";
import { type Connection, checkPage, expectingLog, failAsLost, pull } from "../sync/pull.ts";
import { SLICE_ENTRIES } from "../sync/store-pages.ts";
import type { Outages } from "../transport/outages.ts";
import { pause } from "../util/pause.ts";
import { AuditedLog } from "./audited-log.ts";
import { ReplicaCheck, soundPin } from "./damage.ts";

const MOST_TRIES = 4;
const RETRY_MS = 500;

/** The relay's whole log, checked from its first entry with every signature. */
class Audit {
  readonly checker: LogChecker;
  readonly #log: AuditedLog;
  readonly #connection: Connection;
  readonly #outages: Outages;
  readonly #replica: ReplicaCheck;

  constructor(connection: Connection, scratch: Store, outages: Outages) {
    this.#outages = outages;
    this.#connection = connection;
    this.#log = new AuditedLog(scratch);
    this.#replica = new ReplicaCheck(connection.access);
    this.checker = new LogChecker(connection.project, EMPTY_HEAD, this.#log, { everySignature: true });
  }

  async catchUp(pin: Head): Promise<void> {
    const { checker } = this;
    for (;;) {
      const page = await expectingLog(
        pin,
        this.#ask(({ transport, project }) => transport.pull(project, checker.head.seq)),
      );
      const before = checker.head;
      for (let start = 0; start < page.entries.length; start += SLICE_ENTRIES) {
        const checked = await checker.check(page.entries.slice(start, start + SLICE_ENTRIES));
        await this.#log.append(checked);
        await this.#replica.compareEntries(checked.entries);
      }
      checkPage(before, page);
      if (checker.head.seq >= page.head.seq) return checker.requireSettled();
      this.#connection.progress(checker.head.seq, page.head.seq);
    }
  }

  async require({ seq, hash }: Head, whose: string): Promise<void> {
    if (seq > this.checker.head.seq)
      failAsLost(`The log ends before it, but ${whose} is at ${seq}.`, this.checker.head.seq + 1);
    if ((await this.#log.hashAt(seq)) !== hash) failAsLost(`The relay has another history than ${whose}.`, seq);
  }

  /** No client reads the relay's derived rows, but it judges commits by them. */
  async checkRows(pin: Head): Promise<void> {
    const start = this.checker.head.seq;
    const wrong = await this.#log.firstDifference(this.#relayRows(pin), start);
    if (wrong) throw integrityError(wrong.seq ?? start, `The relay's row ${wrong.key} is not what the log gives.`);
  }

  async checkReplica(): Promise<void> {
    while (!(await this.#replica.finish(this.checker.head, this.#log))) {
      const pin = await this.#connection.access.read(soundPin);
      await this.catchUp(pin);
      await this.require(pin, "this device");
    }
  }

  async *#relayRows(pin: Head): AsyncGenerator<[key: string, json: string][]> {
    for (let after = ""; ; ) {
      const { head, rows } = await this.#ask(({ transport, project }) => transport.rows(project, after));
      if (head.seq > this.checker.head.seq) await this.catchUp(pin);
      const last = rows.at(-1);
      if (!last) return;
      yield rows;
      after = last[0];
    }
  }

  /** An audit cannot be resumed, so once it is under way one lost reply does not end it. */
  async #ask<Reply>(request: (connection: Connection) => Promise<Reply>): Promise<Reply> {
    for (let tries = 1; ; tries++) {
      try {
        return await request(this.#connection);
      } catch (error) {
        if (!hasCode(error, "RELAY_UNREACHABLE") || this.checker.head.seq === 0 || tries === MOST_TRIES) throw error;
        await pause(RETRY_MS * tries);
        this.#outages.forget();
      }
    }
  }
}

async function verifyAt(project: Project, other: Head | undefined): Promise<Head> {
  const connection = await project.connect();
  const pin = await connection.access.read(soundPin);
  const scratch = (await project.session.platform.scratchStore?.()) ?? memoryStore();
  try {
    const audit = new Audit(connection, scratch, project.session.outages);
    await audit.catchUp(pin);
    await audit.require(pin, "this device");
    if (other) await audit.require(other, "the given head");
    await audit.checkRows(pin);
    await audit.checkReplica();
    if (connection.transport.embedded) await pull(connection, pin);
    else {
      const { dispute } = await tradeHeads(connection, project.session.now(), MOST_HEADS);
      if (dispute) throw dispute;
    }
    return audit.checker.head;
  } finally {
    await scratch.close();
  }
}

/** Checks the relay's whole copy against the rules, this device's pin and another's head, and the replica against it. */
export async function verifyProject(project: Project, otherHead: string | undefined): Promise<Head> {
  const other = otherHead === undefined ? undefined : parseHead(otherHead);
  try {
    return await verifyAt(project, other);
  } catch (error) {
    if (!hasCode(error, "INTEGRITY_ERROR", "PROJECT_NOT_FOUND")) throw error;
    // Another process may have moved the project meanwhile.
    const latest = await project.session.openById(project.id);
    if (latest.relay.url === project.relay.url) throw error;
    return verifyProject(latest, otherHead);
  }
}
