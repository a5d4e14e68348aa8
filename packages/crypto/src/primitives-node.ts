import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createPrivateKey,
  createPublicKey,
  hash,
  type KeyObject,
  randomBytes as secureBytes,
  sign,
  verify,
} from "node:crypto";
import { type Primitives, TAG_BYTES } from "./primitives.ts";

// RFC 8410: an Ed25519 PKCS #8 key is this prefix and the seed.
const PKCS8_PREFIX = "302e020100300506032b657004220420";
const MOST_CACHED_KEYS = 10_000;
const publicKeys = new Map<string, KeyObject>();

function importPublicKey(hex: string): KeyObject {
  let key = publicKeys.get(hex);
  if (!key) {
    const x = Buffer.from(hex, "hex").toString("base64url");
    key = createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
    if (publicKeys.size >= MOST_CACHED_KEYS) publicKeys.clear();
    publicKeys.set(hex, key);
  }
  return key;
}

const LONGEST_POOLED = 12;
let pool: Uint8Array = new Uint8Array(0);

/** Nonces are cut from a block, each byte used once, because a call costs more than a seal. Secrets are longer. */
function randomBytes(length: number): Uint8Array {
  if (length > LONGEST_POOLED) return secureBytes(length);
  if (pool.length < length) pool = secureBytes(256 * LONGEST_POOLED);
  const bytes = pool.subarray(0, length);
  pool = pool.subarray(length);
  return bytes;
}

export const primitives: Primitives = {
  randomBytes,
  sha256Hex: (data) => hash("sha256", data, "hex"),
  hmacSha256: (key, data) => createHmac("sha256", key).update(data).digest(),
  encrypt(key, nonce, aad, plaintext) {
    const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(aad);
    return Buffer.concat([cipher.update(plaintext), cipher.final(), cipher.getAuthTag()]);
  },
  decrypt(key, nonce, aad, encrypted) {
    const decipher = createDecipheriv("aes-256-gcm", key, nonce, { authTagLength: TAG_BYTES }).setAAD(aad);
    decipher.setAuthTag(encrypted.subarray(-TAG_BYTES));
    const plaintext = decipher.update(encrypted.subarray(0, -TAG_BYTES));
    decipher.final();
    return plaintext;
  },
  ed25519Signer(seed) {
    const der = Buffer.concat([Buffer.from(PKCS8_PREFIX, "hex"), seed]);
    const key = createPrivateKey({ format: "der", type: "pkcs8", key: der });
    return {
      publicKey: Buffer.from(key.export({ format: "jwk" }).x as string, "base64url"),
      sign: (message) => sign(null, message, key),
    };
  },
  ed25519Verify: (publicKey, message, signature) => verify(null, message, importPublicKey(publicKey), signature),
  toHex: (bytes) => Buffer.from(bytes).toString("hex"),
  fromHex: (text) => Buffer.from(text, "hex"),
  utf8: (text) => Buffer.from(text),
  byteText: (bytes) => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("latin1"),
  concat: (chunks) => Buffer.concat(chunks),
};
