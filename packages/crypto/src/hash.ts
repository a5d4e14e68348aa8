import { primitives } from "#primitives";
import { type Field, joinFields } from "./bytes.ts";

/** Starts every hashed, signed or authenticated list of fields, so that formats never meet. */
const FORMAT = "openmates/1";

/** The bytes that stand for `fields` in the context `label`. */
export function labelled(label: string, fields: readonly Field[]): Uint8Array {
  return joinFields([FORMAT, label, ...fields]);
}

/** SHA-256 as 64 hex digits. */
export const hashBytes = primitives.sha256Hex;

export function hashFields(label: string, ...fields: Field[]): string {
  return hashBytes(labelled(label, fields));
}

export const KEY_BYTES = 32;

/** 32 secret, uniformly random bytes. */
export type Key = Uint8Array & { readonly brand: "Key" };

export function randomKey(): Key {
  return primitives.randomBytes(KEY_BYTES) as Key;
}

export function asKey(bytes: Uint8Array): Key {
  if (bytes.length !== KEY_BYTES) throw new RangeError(`A key has ${KEY_BYTES} bytes`);
  return bytes as Key;
}

const FIRST_BLOCK = Uint8Array.of(1);

/**
 * HKDF-Expand with SHA-256 for 32 bytes (RFC 5869 §2.3), which also serves as a keyed hash.
 * There is no extract step (§3.3), so `secret` must be random bytes, never a password.
 */
export function deriveKey(secret: Uint8Array, label: string, ...fields: Field[]): Key {
  return primitives.hmacSha256(secret, primitives.concat([labelled(label, fields), FIRST_BLOCK])) as Key;
}
