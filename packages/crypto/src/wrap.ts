import { AEAD_AES_256_GCM, KDF_HKDF_SHA256, KEM_MLKEM768_X25519 } from "@panva/hpke-noble";
import { CipherSuite } from "hpke";
import { concat } from "./bytes.ts";
import { asKey, KEY_BYTES, type Key } from "./hash.ts";
import { TAG_BYTES } from "./primitives.ts";

// Slow to load and to run, so this module is imported on its own and only where keys change hands.
const suite = new CipherSuite(KEM_MLKEM768_X25519, KDF_HKDF_SHA256, AEAD_AES_256_GCM);

export const WRAP_BYTES = suite.KEM.Nenc + KEY_BYTES + TAG_BYTES;

/** The 1,216-byte ML-KEM-768/X25519 public key that belongs to `seed`. */
export async function wrapPublicKey(seed: Key): Promise<Uint8Array> {
  return suite.SerializePublicKey((await suite.DeriveKeyPair(seed)).publicKey);
}

/** HPKE base mode (RFC 9180) with `place` as its info: `encapsulation (1,120 bytes) | ciphertext`. Names no sender. */
export async function wrapKey(publicKey: Uint8Array, place: Uint8Array, key: Key): Promise<Uint8Array> {
  const recipient = await suite.DeserializePublicKey(publicKey);
  const { encapsulatedSecret, ciphertext } = await suite.Seal(recipient, key, { info: place });
  return concat([encapsulatedSecret, ciphertext]);
}

/** Returns null for a wrap that was made for another device or place, or altered. */
export async function unwrapKey(seed: Key, place: Uint8Array, wrapped: Uint8Array): Promise<Key | null> {
  const pair = await suite.DeriveKeyPair(seed);
  const split = suite.KEM.Nenc;
  try {
    return asKey(await suite.Open(pair, wrapped.subarray(0, split), wrapped.subarray(split), { info: place }));
  } catch {
    return null;
  }
}
