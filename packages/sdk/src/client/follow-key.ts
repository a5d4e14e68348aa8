import type { Key } from "@openmates/crypto";
import type { Transport } from "@openmates/protocol";
import type { Services } from "../project/services.ts";
import { CARRIED_OVER_KEY, type CarriedOver, Device, failAsOtherKey, SEALED_BY_KEY } from "../replica/device.ts";
import type { KeyStore } from "../store/key-store.ts";
import type { Transaction, Value } from "../store/store.ts";
import { Vault } from "../store/vault.ts";

async function findSeed(keyStore: KeyStore, device: Value): Promise<Key> {
  // In this order, a seed that is promoted meanwhile is found all the same.
  for (const holder of [keyStore.next, keyStore]) {
    const seed = await holder?.load();
    if (seed && new Device(seed).id === device) return seed;
  }
  return failAsOtherKey();
}

/**
 * The same services, for a process that goes on while it or another replaces the device's key. Each transaction first
 * looks which key the store is sealed under, so nothing is ever read or written with the wrong one.
 */
export function followingKey(services: Services, seed: Key, device: () => Device): Services {
  const { store, keyStore } = services;
  let followed: Value | undefined;
  const reconnections = new Set<() => Promise<void>>();

  const checked =
    <T>(work: (transaction: Transaction) => Promise<T>) =>
    async (transaction: Transaction): Promise<T> => {
      const sealedBy = await transaction.get(SEALED_BY_KEY);
      if (sealedBy !== undefined && sealedBy !== followed) {
        const isNew = sealedBy !== device().id;
        const own = isNew ? await findSeed(keyStore, sealedBy) : seed;
        device().use(own, await new Vault(own).get<CarriedOver>(transaction, CARRIED_OVER_KEY));
        followed = sealedBy;
        if (isNew) for (const reconnect of reconnections) await reconnect();
      }
      return work(transaction);
    };

  return {
    ...services,
    store: {
      read: (work) => store.read(checked(work)),
      write: (work, options) => store.write(checked(work), options),
      close: () => store.close(),
    },
    async connect(address, signer, options) {
      // A recovery phrase connects through here too.
      if (signer.publicKey !== device().id) return services.connect(address, signer, options);
      const first = await services.connect(address, signer, options);
      const opened = [first];
      const reconnect = async (): Promise<void> =>
        void opened.unshift(await services.connect(address, device().signer(), options));
      reconnections.add(reconnect);
      if (signer.publicKey !== device().id) await reconnect();
      const calls = Object.entries(first).flatMap(([name, value]) =>
        typeof value === "function"
          ? [[name, (...call: unknown[]) => Reflect.get(opened[0] as Transport, name)(...call)]]
          : [],
      );
      const close = async (): Promise<void> => {
        reconnections.delete(reconnect);
        await Promise.all(opened.map((one) => one.close()));
      };
      return { ...first, ...Object.fromEntries(calls), close };
    },
  };
}
