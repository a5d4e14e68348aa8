/** What a platform supplies. `#primitives` is `node:crypto` on Node and the noble libraries elsewhere. */
export interface Primitives {
  randomBytes(length: number): Uint8Array;
  sha256Hex(data: Uint8Array): string;
  hmacSha256(key: Uint8Array, data: Uint8Array): Uint8Array;
  /** AES-256-GCM. Returns `ciphertext | tag`. */
  encrypt(key: Uint8Array, nonce: Uint8Array, aad: Uint8Array, plaintext: Uint8Array): Uint8Array;
  /** Throws unless the tag matches. */
  decrypt(key: Uint8Array, nonce: Uint8Array, aad: Uint8Array, encrypted: Uint8Array): Uint8Array;
  ed25519Signer(seed: Uint8Array): { publicKey: Uint8Array; sign(message: Uint8Array): Uint8Array };
  /** May throw on a malformed key. */
  ed25519Verify(publicKeyHex: string, message: Uint8Array, signature: Uint8Array): boolean;
  toHex(bytes: Uint8Array): string;
  fromHex(text: string): Uint8Array;
  utf8(text: string): Uint8Array;
  /** One character for each byte, and the same one for the same byte. Bytes of ASCII stay what they are. */
  byteText(bytes: Uint8Array): string;
  concat(chunks: Uint8Array[]): Uint8Array;
}

export const TAG_BYTES = 16;
