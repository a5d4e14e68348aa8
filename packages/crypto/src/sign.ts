import { primitives } from "#primitives";
import type { Field } from "./bytes.ts";
import { type Key, labelled } from "./hash.ts";

export interface Signer {
  /** The Ed25519 public key, as 64 hex digits. */
  readonly publicKey: string;
  /** Signs `fields` for the one use that `label` names (RFC 8032). */
  sign(label: string, ...fields: Field[]): Uint8Array;
}

export function createSigner(seed: Key): Signer {
  const signer = primitives.ed25519Signer(seed);
  return {
    publicKey: primitives.toHex(signer.publicKey),
    sign: (label, ...fields) => signer.sign(labelled(label, fields)),
  };
}

/** False, never an exception, for a malformed key or signature. */
export function verify(publicKey: string, signature: Uint8Array, label: string, ...fields: Field[]): boolean {
  try {
    return primitives.ed25519Verify(publicKey, labelled(label, fields), signature);
  } catch {
    return false;
  }
}
