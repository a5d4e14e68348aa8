import type { Key } from "@openmates/crypto";

/** Holds the one secret from which all of a device's keys derive. */
export interface KeyStore {
  readonly kind: string;
  /** Null only if no seed was ever stored. A locked or missing keychain throws `KEYSTORE_UNAVAILABLE`. */
  load(): Promise<Key | null>;
  /** Stores `seed` unless another process was first, and returns the seed that stands. */
  create(seed: Key): Promise<Key>;
  destroy(): Promise<void>;
}
