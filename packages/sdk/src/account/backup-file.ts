import {
  type ByteStream,
  concat,
  inPieces,
  joinFields,
  type Key,
  labelled,
  open,
  randomKey,
  seal,
  toHex,
  utf8,
} from "@openmates/crypto";
import { unwrapKey, WRAP_BYTES, wrapKey } from "@openmates/crypto/wrap";
import { decodeMessage, encodeMessage, fail, field, LIMITS, lazy } from "@openmates/protocol";
import * as z from "zod/mini";

const MAGIC = "openmates backup 1";
const LENGTH_BYTES = 4;
const MOST_FRAME_BYTES = 2 * LIMITS.replyBytes;

const headerSchema = lazy(() =>
  z.union([
    z.object({ type: z.literal("log"), id: field.hash(), url: z.string(), insecure: z.optional(z.boolean()) }),
    z.object({ type: z.literal("entries"), last: z.boolean() }),
    z.object({ type: z.literal("blob"), subject: z.string(), item: z.string() }),
    z.object({ type: z.enum(["piece", "blob-end", "end"]) }),
  ]),
);

export type Frame = [header: z.infer<ReturnType<typeof headerSchema>>, payloads: Uint8Array[]];

const keyPlace = (): Uint8Array => labelled("backup key", []);
const framePlace = (index: number): Uint8Array => labelled("backup frame", [index]);

export function damaged(): never {
  return fail("INVALID_INPUT", "The backup is damaged or cut short.");
}

/** Anyone can seal a frame to the phrase's public key, so one that opens may still be malformed. */
export function unlessDamaged<T>(decode: () => T): T {
  try {
    return decode();
  } catch {
    return damaged();
  }
}

/** Seals frames, each to its place in the file, under a key that only the phrases unwrap. */
export async function* sealFrames(wrapKeys: Uint8Array[], frames: AsyncIterable<Frame>): AsyncGenerator<Uint8Array> {
  const key = randomKey();
  const wraps = await Promise.all(wrapKeys.map((publicKey) => wrapKey(publicKey, keyPlace(), key)));
  yield joinFields([MAGIC, concat(wraps)]);
  let index = 0;
  for await (const frame of frames) yield joinFields([seal(key, framePlace(index++), encodeMessage(...frame))]);
  yield joinFields([seal(key, framePlace(index), encodeMessage({ type: "end" }))]);
}

async function* chunksOf(source: ByteStream): AsyncGenerator<Uint8Array> {
  yield* source;
}

/** Makes the function that gives a stream's next bytes, or fewer at its end. */
function byteReader(source: AsyncIterator<Uint8Array>): (length: number) => Promise<Uint8Array> {
  let rest: Uint8Array = new Uint8Array();
  return async (length) => {
    const chunks = [rest];
    for (let size = rest.length; size < length; ) {
      const { done, value } = await source.next();
      if (done) break;
      chunks.push(value);
      size += value.length;
    }
    const bytes = chunks.length > 1 ? concat(chunks) : rest;
    rest = bytes.subarray(length);
    return bytes.subarray(0, length);
  };
}

async function unwrapAny(wrapSeed: Key, wraps: Uint8Array): Promise<Key> {
  if (wraps.length > LIMITS.devices * WRAP_BYTES) damaged();
  for await (const { piece } of inPieces([wraps], WRAP_BYTES)) {
    const key = await unwrapKey(wrapSeed, keyPlace(), piece);
    if (key) return key;
  }
  return fail("FORBIDDEN", "This recovery phrase does not open the backup. It needs one that stood when it was made.");
}

/** Makes the function that gives a backup's next frame. The last one is `end`. */
export async function openFrames(wrapSeed: Key, source: ByteStream): Promise<() => Promise<Frame>> {
  const read = byteReader(chunksOf(source));
  const readField = async (): Promise<Uint8Array> => {
    const length = Number.parseInt(toHex(await read(LENGTH_BYTES)), 16);
    return length <= MOST_FRAME_BYTES ? read(length) : damaged();
  };
  const start = joinFields([utf8(MAGIC)]);
  if (toHex(await read(start.length)) !== toHex(start)) fail("INVALID_INPUT", "That file is not an openmates backup.");
  const key = await unwrapAny(wrapSeed, await readField());
  let index = 0;
  return async () => {
    const bytes = open(key, framePlace(index++), await readField()) ?? damaged();
    return unlessDamaged(() => decodeMessage(bytes, headerSchema()));
  };
}
