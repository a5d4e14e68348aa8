import { fail } from "@openmates/sdk";
import { Overlay, type Store } from "@openmates/sdk/platform";
import { Bundles } from "./bundles.ts";
import type { Database } from "./database.ts";

const LOCK_WAIT_MS = 30_000;

async function locked<T>(name: string, mode: LockMode, work: () => Promise<T>): Promise<T> {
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
 * The replica's store, which all of a site's tabs may share. An IndexedDB transaction ends as soon as its owner waits
 * for anything else, so Web Locks stand in: writers take turns, and readers hold up only the moment of saving.
 */
export function indexedDbStore(database: Database): Store {
  const writerLock = `${database.name}/writer`;
  const contentLock = `${database.name}/content`;
  const news = new BroadcastChannel(writerLock);
  let known: Bundles | undefined;
  async function current(): Promise<Bundles> {
    known = await Bundles.current(database, known);
    return known;
  }
  return {
    read: (work) => locked(contentLock, "shared", async () => work(new Overlay(await current()))),
    write: (work, { durable } = {}) =>
      locked(writerLock, "exclusive", async () => {
        const bundles = await current();
        const transaction = new Overlay(bundles);
        const result = await work(transaction);
        if (transaction.writes.size > 0) {
          await locked(contentLock, "exclusive", () =>
            bundles.save(transaction.writes, durable ? "strict" : "relaxed"),
          );
          news.postMessage(0);
        }
        return result;
      }),
    onWrite(listener, signal) {
      // A channel does not hear itself, so this is another.
      const own = new BroadcastChannel(writerLock);
      own.onmessage = listener;
      signal.addEventListener("abort", () => own.close());
    },
    close: async () => database.close(),
  };
}
