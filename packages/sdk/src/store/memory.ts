import type { Key } from "@openmates/crypto";
import { Queue } from "../util/queue.ts";
import type { KeyStore } from "./key-store.ts";
import { Overlay, selectRange } from "./overlay.ts";
import type { Store, Value } from "./store.ts";

/** A store that lasts as long as the process. */
export function memoryStore(): Store {
  const values = new Map<string, Value>();
  const queue = new Queue();
  const begin = (): Overlay =>
    new Overlay({
      getMany: async (keys) => keys.map((key) => values.get(key)),
      range: async (range) => selectRange(values, range),
    });
  return {
    read: (work) => queue.run(() => work(begin())),
    write: (work) =>
      queue.run(async () => {
        const transaction = begin();
        const result = await work(transaction);
        for (const [key, value] of transaction.writes) {
          if (value === null) values.delete(key);
          else values.set(key, value);
        }
        return result;
      }),
    close: async () => {},
  };
}

export function memoryKeyStore(seed: Key | null = null): KeyStore {
  let held = seed;
  let next: Key | null = null;
  return {
    kind: "memory",
    load: async () => held,
    async create(fresh) {
      held ??= fresh;
      return held;
    },
    async destroy() {
      [held, next] = [null, null];
    },
    next: {
      load: async () => next,
      async save(fresh) {
        next = fresh;
      },
      async promote() {
        [held, next] = [next ?? held, null];
      },
    },
  };
}
