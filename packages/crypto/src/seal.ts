import { primitives } from "#primitives";
import type { Key } from "./hash.ts";
import { pad, unpad } from "./padding.ts";
import { TAG_BYTES } from "./primitives.ts";

export const NONCE_BYTES = 12;

/** Bytes that `seal` or `sealChunks` made. Plaintext cannot be passed where these are required. */
export type Sealed = Uint8Array & { readonly brand: "Sealed" };

export type RandomBytes = (length: number) => Uint8Array;

/**
 * Pads, then seals as `nonce (12 bytes) | ciphertext | tag (16 bytes)` with AES-256-GCM (NIST SP 800-38D).
 * @param place - Authenticated, so that the result opens nowhere else.
 * @param random - Must be a secure source: a nonce repeated under one key breaks secrecy and integrity.
 */
export function seal(
  key: Key,
  place: Uint8Array,
  plaintext: Uint8Array,
  random: RandomBytes = primitives.randomBytes,
): Sealed {
  const nonce = random(NONCE_BYTES);
  return primitives.concat([nonce, primitives.encrypt(key, nonce, place, pad(plaintext))]) as Sealed;
}

/** Returns null for a wrong key or place, and for bytes that were altered, cut or badly padded. */
export function open(key: Key, place: Uint8Array, sealed: Uint8Array): Uint8Array | null {
  if (sealed.length < NONCE_BYTES + TAG_BYTES) return null;
  try {
    return unpad(primitives.decrypt(key, sealed.subarray(0, NONCE_BYTES), place, sealed.subarray(NONCE_BYTES)));
  } catch {
    return null;
  }
}
