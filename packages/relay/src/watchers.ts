import type { Database } from "./store/database.ts";
import { headsOf } from "./store/logs.ts";

/** Covers an announcement that was lost with its process. */
const RECHECK_MS = 5000;

export interface Watcher {
  /** The newest entry that it has heard of. */
  seq: number;
  wake(): void;
}

/** Wakes those who wait for a log to grow. It costs nothing while there are none. */
export class Watchers {
  readonly #database: Database;
  readonly #byProject = new Map<string, Set<Watcher>>();
  #stopListening: (() => void) | undefined;
  count = 0;
  /** The relay is shutting down, so nobody should wait. */
  drained = false;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Returns the function that removes the watcher. */
  add(project: string, watcher: Watcher): () => void {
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
    this.drained = true;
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
