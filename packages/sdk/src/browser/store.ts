import { fail } from "@openmates/protocol";
import { Overlay } from "../store/overlay.ts";
import type { KeyRange, Store, Value } from "../store/store.ts";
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

async function readRange(database: Database, { from, to, limit, reverse }: KeyRange): Promise<[string, Value][]> {
  if (from >= to || limit === 0) return [];
  const bounds = IDBKeyRange.bound(from, to, false, true);
  if (!reverse) {
    const [keys, values] = await database.transact(
      "replica",
      (store) => [store.getAllKeys(bounds, limit), store.getAll(bounds, limit)] as const,
    );
    return keys.result.map((key, index) => [key as string, values.result[index]]);
  }
  const found: [string, Value][] = [];
  await database.transact("replica", (store) => {
    const request = store.openCursor(bounds, "prev");
    request.onsuccess = () => {
      const cursor = request.result;
      if (cursor && found.push([cursor.key as string, cursor.value]) !== limit) cursor.continue();
    };
  });
  return found;
}

function save(store: IDBObjectStore, writes: Overlay["writes"]): void {
  for (const [key, value] of writes) {
    if (value === null) store.delete(key);
    // A view would be stored with the whole of its buffer.
    else store.put(typeof value === "string" ? value : value.slice(), key);
  }
}

/**
 * The replica's store, which all of a site's tabs may share. An IndexedDB transaction ends as soon as its owner waits
 * for anything else, so Web Locks stand in: writers take turns, and readers hold up only the moment of saving.
 */
export function indexedDbStore(database: Database): Store {
  const writerLock = `${database.name}/writer`;
  const contentLock = `${database.name}/content`;
  const begin = (): Overlay =>
    new Overlay({
      async getMany(keys) {
        if (keys.length === 0) return [];
        const requests = await database.transact("replica", (store) => keys.map((key) => store.get(key)));
        return requests.map(({ result }) => result);
      },
      range: (range) => readRange(database, range),
    });
  return {
    read: (work) => locked(contentLock, "shared", () => work(begin())),
    write: (work, { durable } = {}) =>
      locked(writerLock, "exclusive", async () => {
        const transaction = begin();
        const result = await work(transaction);
        if (transaction.writes.size > 0) {
          await locked(contentLock, "exclusive", () =>
            database.transact("replica", (store) => save(store, transaction.writes), durable ? "strict" : "relaxed"),
          );
        }
        return result;
      }),
    close: async () => database.close(),
  };
}
