import { decodeJson, deriveKey, type Key, open, type Sealed, seal, toHex, utf8 } from "@openmates/crypto";
import { fail, suggest } from "@openmates/protocol";
import type { Transaction, Value } from "./store.ts";

/** Seals what a device keeps for itself, each value bound to the name that it is stored under. */
export class Vault {
  readonly #key: Key;
  /** What blinds names. It stays when the seed is replaced, since a blinded name cannot be worked back. */
  readonly namesKey: Key;

  constructor(seed: Key, namesKey?: Key) {
    this.#key = deriveKey(seed, "local key");
    this.namesKey = namesKey ?? this.#key;
  }

  seal(name: string, value: unknown): Sealed {
    return this.sealJson(name, JSON.stringify(value));
  }

  sealJson(name: string, json: string): Sealed {
    return seal(this.#key, utf8(name), utf8(json));
  }

  openBytes(name: string, sealed: Value | undefined): Uint8Array {
    return (
      (typeof sealed === "object" && open(this.#key, utf8(name), sealed)) ||
      fail(
        "STORAGE_ERROR",
        `Part of the state folder (${name}) is damaged or belongs to another key.`,
        suggest("Try", "sync", { rebuild: true }),
      )
    );
  }

  opens(name: string, sealed: Uint8Array): boolean {
    return !!open(this.#key, utf8(name), sealed);
  }

  /** The same value under another vault's key. Undefined unless this vault sealed it. */
  reseal(name: string, sealed: Uint8Array, other: Vault): Sealed | undefined {
    const plain = open(this.#key, utf8(name), sealed);
    return plain ? seal(other.#key, utf8(name), plain) : undefined;
  }

  open<T>(name: string, sealed: Value | undefined): T {
    return decodeJson(this.openBytes(name, sealed));
  }

  async get<T>(transaction: Transaction, name: string): Promise<T | undefined> {
    const sealed = await transaction.get(name);
    return sealed === undefined ? undefined : this.open(name, sealed);
  }

  put(transaction: Transaction, name: string, value: unknown): Promise<void> {
    return transaction.write([[name, this.seal(name, value)]]);
  }

  /** Stands for secret text in a name. */
  blind(text: string): string {
    return toHex(deriveKey(this.namesKey, "blinded name", text).subarray(0, 16));
  }
}
