import { gcm } from "@noble/ciphers/aes.js";
import { ed25519 } from "@noble/curves/ed25519.js";
import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex, concatBytes, hexToBytes, randomBytes } from "@noble/hashes/utils.js";
import type { Primitives } from "./primitives.ts";

const latin1 = new TextDecoder("latin1");
const encoder = new TextEncoder();

export const primitives: Primitives = {
  randomBytes,
  sha256Hex: (data) => bytesToHex(sha256(data)),
  hmacSha256: (key, data) => hmac(sha256, key, data),
  encrypt: (key, nonce, aad, plaintext) => gcm(key, nonce, aad).encrypt(plaintext),
  decrypt: (key, nonce, aad, encrypted) => gcm(key, nonce, aad).decrypt(encrypted),
  ed25519Signer: (seed) => ({ publicKey: ed25519.getPublicKey(seed), sign: (message) => ed25519.sign(message, seed) }),
  // ZIP 215, noble's default, accepts all that OpenSSL does, so no signature that a relay took can stop a sync here.
  ed25519Verify: (publicKey, message, signature) => ed25519.verify(signature, message, hexToBytes(publicKey)),
  toHex: bytesToHex,
  fromHex: hexToBytes,
  utf8: (text) => encoder.encode(text),
  byteText: (bytes) => latin1.decode(bytes),
  concat: (chunks) => concatBytes(...chunks),
};
