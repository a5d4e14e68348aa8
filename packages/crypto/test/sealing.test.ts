import fc from "fast-check";
import { expect, test } from "vitest";
import { asKey, joinFields, open, paddedLength, seal, splitFields, toHex } from "../src/index.ts";
import { primitives as noble } from "../src/primitives-noble.ts";
import { primitives as node } from "../src/primitives-node.ts";

const seeded = { seed: 20_270_102, numRuns: 200 };
const fixed = (length) => fc.uint8Array({ minLength: length, maxLength: length });
const key = fixed(32).map(asKey);
const bytes = fc.uint8Array({ maxLength: 3000, size: "max" });
const place = fc.uint8Array({ maxLength: 80 });

test("what is sealed opens to the same bytes, at a length that shows only its bucket", () => {
  fc.assert(
    fc.property(key, place, bytes, (secret, where, plaintext) => {
      const sealed = seal(secret, where, plaintext);
      expect(toHex(open(secret, where, sealed))).toBe(toHex(plaintext));
      expect(sealed.length).toBe(12 + paddedLength(plaintext.length) + 16);
    }),
    seeded,
  );
});

test("no flipped bit, cut, other key or other place opens", () => {
  fc.assert(
    fc.property(key, key, place, place, bytes, fc.nat(), (secret, otherKey, where, otherPlace, plaintext, position) => {
      fc.pre(toHex(secret) !== toHex(otherKey) && toHex(where) !== toHex(otherPlace));
      const sealed = seal(secret, where, plaintext);
      const flipped = Uint8Array.from(sealed);
      flipped[position % sealed.length] ^= 1 << (position % 8);
      expect(open(secret, where, flipped)).toBeNull();
      expect(open(secret, where, sealed.subarray(0, position % sealed.length))).toBeNull();
      expect(open(otherKey, where, sealed)).toBeNull();
      expect(open(secret, otherPlace, sealed)).toBeNull();
    }),
    seeded,
  );
});

test.each([
  [0, 256],
  [255, 256],
  [256, 512],
  [2047, 2048],
  [4096, 4608],
  [2 ** 20, 2 ** 20 + 2 ** 17],
])("%i bytes are padded to %i", (length, bucket) => {
  expect(paddedLength(length)).toBe(bucket);
});

test("joined fields split into the same fields", () => {
  fc.assert(
    fc.property(fc.array(place), (fields) => {
      expect(splitFields(joinFields(fields)).map(toHex)).toEqual(fields.map(toHex));
    }),
    seeded,
  );
});

test("text and numbers are joined as their UTF-8 is", () => {
  const ascii = fc.nat(140).map((length) => "x".repeat(length));
  const field = fc.oneof(ascii, fc.string({ unit: "binary" }), fc.nat(), place);
  const asBytes = (one) => (typeof one === "object" ? one : Buffer.from(String(one)));
  fc.assert(
    fc.property(fc.array(field), (fields) => {
      expect(toHex(joinFields(fields))).toBe(toHex(joinFields(fields.map(asBytes))));
    }),
    seeded,
  );
});

test("noble and node:crypto give the same bytes, and accept each other's", () => {
  fc.assert(
    fc.property(key, fixed(12), place, bytes, (secret, nonce, aad, data) => {
      const outputs = (backend) => {
        const signer = backend.ed25519Signer(secret);
        const results = [backend.hmacSha256(secret, data), backend.encrypt(secret, nonce, aad, data), signer.publicKey];
        return [backend.sha256Hex(data), ...[...results, signer.sign(data)].map(backend.toHex)];
      };
      const [, , encrypted, publicKey, signature] = outputs(node);
      expect(outputs(noble)).toEqual(outputs(node));
      expect(toHex(noble.decrypt(secret, nonce, aad, noble.fromHex(encrypted)))).toBe(toHex(data));
      expect(noble.ed25519Verify(publicKey, data, noble.fromHex(signature))).toBe(true);
    }),
    { ...seeded, numRuns: 30 },
  );
});
