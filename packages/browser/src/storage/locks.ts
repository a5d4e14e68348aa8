import { fail } from "@openmates/sdk";

const LOCK_WAIT_MS = 30_000;
/** After this, new readers queue again, so that a stream of them cannot keep another tab from saving. */
const SHARED_FOR_MS = 50;

export async function locked<T>(name: string, mode: LockMode, work: () => Promise<T>): Promise<T> {
  const signal = AbortSignal.timeout(LOCK_WAIT_MS);
  try {
    return await navigator.locks.request(name, { mode, signal }, work);
  } catch (error) {
    if (!signal.aborted || error !== signal.reason) throw error;
    return fail(
      "LOCK_TIMEOUT",
      `Waited ${LOCK_WAIT_MS / 1000} s for another tab of this site. Close it and try again.`,
    );
  }
}

/**
 * One taking of a shared lock, for all reads that overlap or follow each other at once. A call makes many small reads,
 * and asking for the lock and the stamp costs more than most of them.
 */
export class SharedLock<Held> {
  readonly #held: Promise<Held>;
  /** A message comes after the reads that follow at once. A timer would do, but a hidden tab's may wait a second. */
  readonly #later = new MessageChannel();
  #joinUntil = performance.now() + SHARED_FOR_MS;
  #readers = 0;

  /** @param open - Runs once the lock is held. */
  constructor(name: string, open: () => Promise<Held>) {
    const idle = new Promise<void>((resolve) => {
      this.#later.port1.onmessage = () => {
        if (this.#readers > 0) return;
        this.admitNoMore();
        this.#later.port1.close();
        resolve();
      };
    });
    this.#held = new Promise((resolve, reject) => {
      locked(name, "shared", () => {
        resolve(open());
        return idle;
      }).catch(reject);
    });
  }

  get admits(): boolean {
    return performance.now() < this.#joinUntil;
  }

  admitNoMore(): void {
    this.#joinUntil = 0;
  }

  async use<T>(work: (held: Held) => Promise<T>): Promise<T> {
    this.#readers++;
    try {
      return await work(await this.#held);
    } finally {
      if (--this.#readers === 0) this.#later.port2.postMessage(0);
    }
  }
}
