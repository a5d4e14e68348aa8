import { asKey, type Key, NONCE_BYTES, randomBytes } from "@openmates/crypto";
import { fail } from "@openmates/sdk";
import type { KeyStore } from "@openmates/sdk/platform";
import type { Database } from "./database.ts";

const SEED = "seed";

interface WrappedSeed {
  key: CryptoKey;
  iv: BufferSource;
  wrapped: ArrayBuffer;
}

/**
 * Keeps the seed under a WebCrypto key that cannot be exported, so that a copy of the stored values does not hold it.
 * Any script of the same origin can still use that key.
 */
export function browserKeyStore(database: Database): KeyStore {
  async function load(): Promise<Key | null> {
    const stored: WrappedSeed | undefined = await database.read("keys", (store) => store.get(SEED));
    if (!stored) return null;
    const seed = await crypto.subtle
      .decrypt({ name: "AES-GCM", iv: stored.iv }, stored.key, stored.wrapped)
      .catch(() => fail("KEYSTORE_UNAVAILABLE", "This site's key is damaged. Clear its data, and log in again."));
    return asKey(new Uint8Array(seed));
  }

  return {
    kind: "browser",
    load,
    async create(seed) {
      const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"]);
      const iv = randomBytes(NONCE_BYTES) as BufferSource;
      const wrapped = await crypto.subtle.encrypt({ name: "AES-GCM", iv }, key, seed as BufferSource);
      await database.write("keys", "strict", async (store) => {
        if ((await store.count(SEED)) === 0) await store.add({ key, iv, wrapped } satisfies WrappedSeed, SEED);
      });
      return (await load()) as Key;
    },
    destroy: () => database.write("keys", "strict", (store) => store.delete(SEED)),
  };
}
