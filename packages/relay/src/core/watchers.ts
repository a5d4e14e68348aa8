import type { Database } from "../store/database.ts";
import { headsOf } from "../store/logs.ts";

/** Covers an announcement that was lost with its process. */
const RECHECK_MS = 5000;

interface Watcher {
  /** The newest entry that it has heard of. */
  seq: number;
  wake(): void;
}

/** A request that the relay holds open until it has something to answer. */
export interface LongPoll<T> {
  /** The newest entry that the requester has. */
  after: number;
  longestMs: number;
  signal?: AbortSignal;
  read(): Promise<T>;
  /** Whether to answer now. `woken` is false for the first read. */
  isAnswer(result: T, woken: boolean): boolean;
}

/** Wakes those who wait for a log to grow. It costs nothing while there are none. */
export class Watchers {
  readonly #database: Database;
  readonly #byProject = new Map<string, Set<Watcher>>();
  #stopListening: (() => void) | undefined;
  count = 0;
  /** The relay is shutting down, so nobody should wait. */
  #drained = false;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Reads now and after each wake-up. Returns the last result once it is an answer, time is up, or the relay drains. */
  async wait<T>(project: string, { after, longestMs, signal, read, isAnswer }: LongPoll<T>): Promise<T> {
    let timedOut = false;
    let wake = (): void => {};
    const timer = setTimeout(() => {
      timedOut = true;
      wake();
    }, longestMs);
    const watcher = { seq: after, wake: () => wake() };
    const remove = this.#add(project, watcher);
    signal?.addEventListener("abort", watcher.wake);
    try {
      for (let woken = false; ; woken = true) {
        signal?.throwIfAborted();
        // This comes before the read, so that a write during the read is not missed.
        const wakeUp = new Promise<void>((resolve) => {
          wake = resolve;
        });
        const result = await read();
        if (isAnswer(result, woken) || timedOut || this.#drained) return result;
        await wakeUp;
        if (this.#drained) return result;
      }
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", watcher.wake);
      remove();
    }
  }

  /** Returns the function that removes the watcher. */
  #add(project: string, watcher: Watcher): () => void {
    const watchers = this.#byProject.get(project) ?? new Set();
    this.#byProject.set(project, watchers.add(watcher));
    this.count++;
    this.#stopListening ??= this.#listen();
    return () => {
      watchers.delete(watcher);
      if (watchers.size === 0) this.#byProject.delete(project);
      if (--this.count > 0) return;
      this.#stopListening?.();
      this.#stopListening = undefined;
    };
  }

  wake(project: string): void {
    for (const watcher of this.#byProject.get(project) ?? []) watcher.wake();
  }

  drain(): void {
    this.#drained = true;
    for (const project of this.#byProject.keys()) this.wake(project);
  }

  #listen(): () => void {
    const unsure = (): void => void this.#recheck().catch(() => {});
    const timer = setInterval(unsure, RECHECK_MS);
    const stop = this.#database.listen({ appended: (project) => this.wake(project), unsure });
    return () => {
      clearInterval(timer);
      stop();
    };
  }

  async #recheck(): Promise<void> {
    for (const [project, seq] of await headsOf(this.#database, [...this.#byProject.keys()])) {
      for (const watcher of this.#byProject.get(project) ?? []) {
        if (watcher.seq === seq) continue;
        watcher.seq = seq;
        watcher.wake();
      }
    }
  }
}
