import { closeSync, existsSync, openSync } from "node:fs";
import { type Advice, fail, OpenMatesError } from "@openmates/protocol";
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { elapsedMs } from "./clock.ts";

const IN_MEMORY = ":memory:";
/** A database that moves to a nameless file when it outgrows its cache. */
export const TEMPORARY = "";
const LOCK_WAIT_MS = 30_000;
const SCRUB_WAIT_MS = 5000;
const LONGEST_PAUSE_MS = 40;
const MOST_STATEMENTS = 200;
const CACHE_KIB = 64 * 1024;
const CHECKPOINT_PAGES = 16_384;
/** On macOS a plain fsync leaves the data in the drive's cache. Elsewhere these change nothing. */
const FLUSH_DRIVE = "PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON";

export type SqlValue = string | number | Uint8Array | null;

/** It is valid only until its `read` or `write` ends. Parameters are `?` or `?1`. */
export interface SqliteTransaction {
  get<Row>(sql: string, ...parameters: SqlValue[]): Row | undefined;
  all<Row>(sql: string, ...parameters: SqlValue[]): Row[];
  run(sql: string, ...parameters: SqlValue[]): void;
  /** Asks that, once this transaction commits, nothing it replaced or deleted stays in the database's files. */
  scrub(): void;
}

export interface SqliteOptions {
  /** The SQL that takes the schema from each version to the next. Released steps never change. */
  migrations: readonly string[];
  /** How many of the steps this user of the file needs. Without the others, an older program can still open it. */
  stepsNeeded?: number;
  lockWaitMs?: number;
  /** What to do if the file is damaged. */
  remedy?: Remedy;
}

type Remedy = Advice & { message: string };

type Work<T> = (transaction: SqliteTransaction) => T | Promise<T>;

// The driver leaves the result code off some errors, so they are told apart by SQLite's fixed messages.
const BUSY = /database is locked|locking protocol/;
const FULL = /disk is full|ENOSPC|EDQUOT/;
const CLOSED = /database is not open/;
const DAMAGED = /malformed|not a database/;

/** Whether an error from this module says that the file is damaged. */
export function isDamage(error: unknown): boolean {
  return error instanceof OpenMatesError && DAMAGED.test((error.cause as Error | undefined)?.message ?? "");
}

function storageError(file: string, cause: unknown, remedy: Remedy): OpenMatesError {
  if (cause instanceof OpenMatesError) return cause;
  const reason = (cause as Error).message;
  let message = `Cannot use ${file}: ${reason}. Check the permissions of its folder and all files there, and the free space on its disk.`;
  if (CLOSED.test(reason)) message = `${file} was used after close(). Open a new client.`;
  if (FULL.test(reason)) message = `The disk that holds ${file} is full. Free some space and try again.`;
  if (!DAMAGED.test(reason)) return new OpenMatesError("STORAGE_ERROR", message, { cause });
  return new OpenMatesError("STORAGE_ERROR", `${file} is damaged (${reason}). ${remedy.message}`, { ...remedy, cause });
}

/** Repeats `attempt` until it returns true. SQLite's own busy handler would sleep with the event loop blocked. */
async function retryWhileBusy(waitMs: number, attempt: () => boolean): Promise<boolean> {
  const deadline = elapsedMs() + waitMs;
  for (let pause = 2; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    try {
      if (attempt()) return true;
    } catch (error) {
      if (!BUSY.test((error as Error).message)) throw error;
    }
    if (elapsedMs() >= deadline) return false;
    await new Promise((resolve) => setTimeout(resolve, 1 + Math.random() * pause));
  }
}

/** SQLite gives its WAL the database's own mode. Closing a file drops this process's locks on it, hence `wx`. */
function createPrivately(file: string): void {
  if (existsSync(file)) return;
  try {
    closeSync(openSync(file, "wx", 0o600));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
  }
}

/**
 * One connection to a file that many processes may share. Its transactions run one at a time and must not nest.
 * The file is attached to an empty database, because the driver cannot close a connection until its statements are
 * garbage collected, whereas DETACH lets go at once. A file left open that way is corrupted by copying it.
 */
export class Sqlite {
  readonly #file: string;
  readonly #connection: DatabaseSyncInstance;
  /** The name under which the connection knows the database. */
  readonly #schema: string;
  readonly #migrations: readonly string[];
  readonly #lockWaitMs: number;
  readonly #remedy: Remedy;
  readonly #statements = new Map<string, StatementSyncInstance>();
  #queue: Promise<unknown> = Promise.resolve();
  #durable: boolean | undefined;
  #needsScrub = false;
  #attached = false;

  readonly #transaction: SqliteTransaction = {
    get: (sql, ...parameters) => this.#explained(() => this.#prepare(sql).get(...parameters)),
    all: (sql, ...parameters) => this.#explained(() => this.#prepare(sql).all(...parameters)),
    run: (sql, ...parameters) => void this.#explained(() => this.#prepare(sql).run(...parameters)),
    scrub: () => {
      this.#needsScrub = true;
    },
  };

  private constructor(
    file: string,
    { migrations, lockWaitMs = LOCK_WAIT_MS, remedy = { message: "Restore it from a backup." } }: SqliteOptions,
  ) {
    const isNamed = file !== IN_MEMORY && file !== TEMPORARY;
    this.#file = file || "a temporary file";
    this.#remedy = remedy;
    this.#migrations = migrations;
    this.#lockWaitMs = lockWaitMs;
    this.#schema = isNamed ? "file" : "main";
    this.#connection = new DatabaseSync(isNamed ? IN_MEMORY : file);
  }

  /** Opens or creates `file`, whose folder must exist, and brings its schema up to date. */
  static async open(file: string, options: SqliteOptions): Promise<Sqlite> {
    const database = new Sqlite(file, options);
    try {
      if (database.#schema === "file") await database.#attach();
      if (file === TEMPORARY) database.#connection.exec(`PRAGMA temp_store = FILE; PRAGMA cache_size = -${CACHE_KIB}`);
      await database.#migrate(options.stepsNeeded ?? options.migrations.length);
    } catch (error) {
      await database.close();
      throw error;
    }
    return database;
  }

  /** Runs `work` on one consistent state. */
  read<T>(work: Work<T>): Promise<T> {
    return this.#enqueue(() => this.#transact("BEGIN", work));
  }

  /**
   * Runs `work` with every other writer shut out, and keeps all of its writes or, if it throws, none.
   * @param options.durable - Survive a power cut. Otherwise the newest transactions may be lost, each one whole.
   */
  write<T>(work: Work<T>, { durable = false }: { durable?: boolean } = {}): Promise<T> {
    return this.#enqueue(async () => {
      if (durable !== this.#durable) {
        await this.#whenFree(() =>
          this.#connection.exec(`PRAGMA ${this.#schema}.synchronous = ${durable ? "FULL" : "NORMAL"}`),
        );
        this.#durable = durable;
      }
      const scrubWaitMs = this.#needsScrub ? 0 : SCRUB_WAIT_MS;
      const result = await this.#transact("BEGIN IMMEDIATE", work);
      if (this.#needsScrub) await this.#scrub(scrubWaitMs);
      return result;
    });
  }

  /** A number that changes whenever another connection commits. Cheap enough to poll. */
  dataVersion(): Promise<number> {
    return this.#enqueue(() => this.#whenFree(() => this.#pragma("data_version").data_version));
  }

  /** The driver cannot finalize statements, so SQLite lets go of the file only once they are collected, or at exit. */
  close(): Promise<void> {
    return this.#enqueue(async () => {
      this.#statements.clear();
      if (!this.#connection.isOpen) return;
      this.#explained(() => {
        if (this.#attached) this.#connection.exec("DETACH file");
        this.#connection.close();
      });
    });
  }

  #enqueue<T>(job: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(job);
    this.#queue = result.catch(() => {});
    return result;
  }

  #explained<T>(call: () => T): T {
    try {
      return call();
    } catch (error) {
      throw storageError(this.#file, error, this.#remedy);
    }
  }

  #prepare(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#connection.prepare(sql);
      if (this.#statements.size >= MOST_STATEMENTS) this.#statements.clear();
      this.#statements.set(sql, statement);
    }
    return statement;
  }

  #pragma<Column extends string>(name: Column | `${string})`): Record<Column, number> {
    return this.#prepare(`PRAGMA ${this.#schema}.${name}`).get();
  }

  async #whenFree<T>(call: () => T): Promise<T> {
    let result: T | undefined;
    const done = await retryWhileBusy(this.#lockWaitMs, () => {
      result = call();
      return true;
    }).catch((error) => {
      throw storageError(this.#file, error, this.#remedy);
    });
    if (done) return result as T;
    const waited = `Waited ${this.#lockWaitMs / 1000} s for another process to release ${this.#file}.`;
    return fail("LOCK_TIMEOUT", `${waited} Look for an openmates process that is stopped or stuck.`);
  }

  #schemaVersion(): number {
    const version: number = this.#pragma("user_version").user_version;
    if (version > this.#migrations.length) {
      fail("UPGRADE_REQUIRED", `${this.#file} was written by a newer openmates-tasks. Upgrade to open it.`);
    }
    return version;
  }

  async #transact<T>(begin: string, work: Work<T>): Promise<T> {
    const connection = this.#connection;
    try {
      await this.#whenFree(() => {
        if (!connection.isTransaction) connection.exec(begin);
        // This takes a reader's lock while a retry is still harmless, and notices a newer program's migration.
        this.#schemaVersion();
      });
      const result = await work(this.#transaction);
      this.#explained(() => connection.exec("COMMIT"));
      return result;
    } catch (error) {
      if (connection.isOpen && connection.isTransaction) this.#explained(() => connection.exec("ROLLBACK"));
      throw error;
    }
  }

  async #attach(): Promise<void> {
    this.#explained(() => createPrivately(this.#file));
    this.#connection.exec(FLUSH_DRIVE);
    await this.#whenFree(() => this.#prepare("ATTACH ? AS file").run(this.#file));
    this.#attached = true;
    await this.#whenFree(() => {
      this.#schemaVersion();
      this.#connection.exec("PRAGMA file.secure_delete = ON; PRAGMA file.journal_mode = WAL");
      // Memory is taken only as pages are used. With less, a bulk write spills each page to the WAL many times over.
      this.#connection.exec(`PRAGMA file.cache_size = -${CACHE_KIB}`);
      // Bulk writes touch the same index pages again and again, and a checkpoint copies each page once.
      this.#connection.exec(`PRAGMA wal_autocheckpoint = ${CHECKPOINT_PAGES}`);
      // Statement journals would otherwise go to a file outside the state folder.
      this.#connection.exec("PRAGMA temp_store = MEMORY");
    });
  }

  async #migrate(version: number): Promise<void> {
    if ((await this.#whenFree(() => this.#schemaVersion())) >= version) return;
    // A step's CREATE goes to a connection's main database. This one prepares no statement, so it does close.
    const direct = this.#attached ? this.#explained(() => new DatabaseSync(this.#file)) : this.#connection;
    try {
      await this.#whenFree(() =>
        direct.exec(`${FLUSH_DRIVE}; PRAGMA secure_delete = ON; PRAGMA synchronous = FULL; BEGIN IMMEDIATE`),
      );
      const from = await this.#whenFree(() => this.#schemaVersion());
      this.#explained(() => {
        for (const step of this.#migrations.slice(from, version)) direct.exec(step);
        direct.exec(`PRAGMA user_version = ${Math.max(from, version)}; COMMIT`);
      });
    } finally {
      if (this.#attached) direct.close();
    }
  }

  /** The write has committed, so a failure here is not its failure. The next write, or the last close, finishes it. */
  async #scrub(waitMs: number): Promise<void> {
    const truncate = (): boolean => this.#pragma<"busy">("wal_checkpoint(TRUNCATE)").busy === 0;
    this.#needsScrub = !(await retryWhileBusy(waitMs, truncate).catch(() => false));
  }
}
