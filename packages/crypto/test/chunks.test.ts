import { createDecipheriv } from "node:crypto";
import { expect, test } from "vitest";
import { BrokenStream, CHUNK_BYTES, openChunks, randomBytes, randomKey, sealChunks, utf8 } from "../src/index.ts";

const [key, place] = [randomKey(), utf8("place")];

async function all(chunks) {
  const found = [];
  for await (const chunk of chunks) found.push(chunk);
  return found;
}
const opened = async (chunks, size, at = place) => Buffer.concat(await all(openChunks(key, at, chunks, size)));

test.for([0, 1, 255, 256, 257, CHUNK_BYTES - 1, CHUNK_BYTES, CHUNK_BYTES + 1, 3 * CHUNK_BYTES])(
  "%i bytes come back, however they are cut on the way",
  async (size) => {
    const bytes = Buffer.from(randomBytes(size));
    const sealed = Buffer.concat(await all(sealChunks(key, place, [bytes.subarray(0, 7), bytes.subarray(7)])));

    expect((await opened([sealed.subarray(0, 99), sealed.subarray(99)], size)).equals(bytes)).toBe(true);
  },
);

test("a chunk is AES-GCM under its number and a last mark, and sizes show only their bucket", async () => {
  const chunks = await all(sealChunks(key, place, [Buffer.alloc(CHUNK_BYTES + 5, 1)]));
  const decipher = createDecipheriv("aes-256-gcm", key, Buffer.from("000000000000000000000101", "hex"));
  decipher.setAAD(place).setAuthTag(chunks[1].subarray(-16));

  const plain = Buffer.concat([decipher.update(chunks[1].subarray(0, -16)), decipher.final()]);

  expect(plain).toEqual(Buffer.concat([Buffer.alloc(5, 1), Buffer.alloc(CHUNK_BYTES / 8 - 5)]));
});

test("a source may reuse its buffer", async () => {
  function* source() {
    const buffer = new Uint8Array(10);
    for (const value of [1, 2]) yield buffer.fill(value);
  }
  expect([...(await opened(await all(sealChunks(key, place, source())), 20))].join("")).toBe("11111111112222222222");
});

test("a stream that is cut, reordered, extended, altered, misplaced or short is refused", async () => {
  const size = 3 * CHUNK_BYTES;
  const [a, b, c] = await all(sealChunks(key, place, [randomBytes(size)]));

  for (const chunks of [
    [],
    [a],
    [a, b],
    [b, a, c],
    [a, c],
    [a, b, c, c],
    [a, b, c.subarray(1)],
    [a, b.toReversed(), c],
  ]) {
    await expect(opened(chunks, size)).rejects.toThrow(BrokenStream);
  }
  await expect(opened([a, b], 1)).rejects.toThrow(BrokenStream);
  await expect(opened([a, b, c], size, utf8("elsewhere"))).rejects.toThrow(BrokenStream);
  await expect(opened([a, b, c], size + 1)).rejects.toThrow(BrokenStream);
});
