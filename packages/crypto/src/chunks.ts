import { primitives } from "#primitives";
import type { Key } from "./hash.ts";
import { paddedLength } from "./padding.ts";
import { TAG_BYTES } from "./primitives.ts";
import { NONCE_BYTES, type Sealed } from "./seal.ts";

export const CHUNK_BYTES = 64 * 1024;

/** Bytes that come in pieces, so that a large file need not fit in memory. */
export type ByteStream = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A sealed stream was altered, cut, extended or reordered, or is not for this key and place. */
export class BrokenStream extends Error {}

/** Cuts bytes into pieces of `size`. The last is marked, may be shorter, and is empty only if it is the first. */
export async function* inPieces(bytes: ByteStream, size: number): AsyncGenerator<{ piece: Uint8Array; last: boolean }> {
  // Copied at once, because a source may fill the same buffer again.
  let piece = new Uint8Array(size);
  let filled = 0;
  for await (const chunk of bytes) {
    for (let taken = 0; taken < chunk.length; ) {
      if (filled === size) {
        yield { piece, last: false };
        piece = new Uint8Array(size);
        filled = 0;
      }
      const next = chunk.subarray(taken, taken + size - filled);
      piece.set(next, filled);
      filled += next.length;
      taken += next.length;
    }
  }
  yield { piece: piece.subarray(0, filled), last: true };
}

/** The chunk's number in 11 bytes, big-endian, then 1 for the last chunk and 0 for any other. */
function chunkNonce(index: number, last: boolean): Uint8Array {
  const nonce = new Uint8Array(NONCE_BYTES);
  new DataView(nonce.buffer).setBigUint64(NONCE_BYTES - 9, BigInt(index));
  nonce[NONCE_BYTES - 1] = last ? 1 : 0;
  return nonce;
}

async function* padded(plaintext: ByteStream): AsyncGenerator<Uint8Array> {
  let size = 0;
  for await (const chunk of plaintext) {
    size += chunk.length;
    yield chunk;
  }
  const zeros = new Uint8Array(CHUNK_BYTES);
  for (let left = paddedLength(Math.max(size - 1, 0)) - size; left > 0; left -= CHUNK_BYTES) {
    yield zeros.subarray(0, left);
  }
}

/**
 * Pads with zeros to a size bucket, and seals each 64 KiB as `ciphertext | tag` with AES-256-GCM: the STREAM
 * construction of Hoang, Reyhanitabar, Rogaway and Vizár. The caller keeps the true size.
 * @param key - Must be fresh for each stream, because the nonces only count.
 */
export async function* sealChunks(key: Key, place: Uint8Array, plaintext: ByteStream): AsyncGenerator<Sealed> {
  let index = 0;
  for await (const { piece, last } of inPieces(padded(plaintext), CHUNK_BYTES)) {
    yield primitives.encrypt(key, chunkNonce(index++, last), place, piece) as Sealed;
  }
}

/** Yields the first `size` bytes, each of them authentic. They are whole only if it ends without `BrokenStream`. */
export async function* openChunks(
  key: Key,
  place: Uint8Array,
  sealed: ByteStream,
  size: number,
): AsyncGenerator<Uint8Array> {
  let index = 0;
  let left = size;
  for await (const { piece, last } of inPieces(sealed, CHUNK_BYTES + TAG_BYTES)) {
    let chunk: Uint8Array;
    try {
      chunk = primitives.decrypt(key, chunkNonce(index++, last), place, piece);
    } catch (cause) {
      throw new BrokenStream(`Chunk ${index} does not open`, { cause });
    }
    if (left > 0) yield chunk.subarray(0, left);
    left -= chunk.length;
  }
  if (left > 0) throw new BrokenStream("The stream is shorter than its stated size");
}
