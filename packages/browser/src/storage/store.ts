import { Overlay, type Store } from "@openmates/sdk/platform";
import { Bundles } from "./bundles.ts";
import type { Database } from "./database.ts";
import { locked, SharedLock } from "./locks.ts";

/**
 * The replica's store, which all of a site's tabs may share. An IndexedDB transaction ends as soon as its owner waits
 * for anything else, so Web Locks stand in: writers take turns, and readers hold up only the moment of saving.
 */
export function indexedDbStore(database: Database): Store {
  const writerLock = `${database.name}/writer`;
  const contentLock = `${database.name}/content`;
  const news = new BroadcastChannel(writerLock);
  let reading: SharedLock<Bundles> | undefined;
  let known: Bundles | undefined;
  async function current(): Promise<Bundles> {
    known = await Bundles.current(database, known);
    return known;
  }
  return {
    read(work) {
      if (!reading?.admits) reading = new SharedLock(contentLock, current);
      return reading.use((bundles) => work(new Overlay(bundles)));
    },
    write: (work, { durable } = {}) =>
      locked(writerLock, "exclusive", async () => {
        const bundles = await current();
        const transaction = new Overlay(bundles);
        const result = await work(transaction);
        if (transaction.writes.size > 0) {
          reading?.admitNoMore();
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
