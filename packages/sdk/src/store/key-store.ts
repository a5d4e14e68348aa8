import type { Key } from "@openmates/crypto";

/** Holds the one secret from which all of a device's keys derive. */
export interface KeyStore {
  readonly kind: string;
  /** Null only if no seed was ever stored. A locked or missing keychain throws `KEYSTORE_UNAVAILABLE`. */
  load(): Promise<Key | null>;
  /** Stores `seed` unless another process was first, and returns the seed that stands. */
  create(seed: Key): Promise<Key>;
  destroy(): Promise<void>;
  /** The file that holds a spare of the seed, for want of another way into the account. */
  readonly spare?: string;
  /** Absent where the seed cannot be replaced. */
  readonly next?: NextSeed;
}

/** The seed that is to replace a key store's own. Change it only with the store's write lock held. */
export interface NextSeed {
  /** Null if there is none, or if it is lost. */
  load(): Promise<Key | null>;
  /**
   * Takes the place of any earlier one.
   * @param options.spare - Give it a spare if the current seed has one.
   */
  save(seed: Key, options: { spare: boolean }): Promise<void>;
  /**
   * Makes it the key store's seed, if there is one.
   * @param options.erase - Erase the old seed and its spare. Otherwise another copy of the folder still uses them.
   */
  promote(options: { erase: boolean }): Promise<void>;
}
