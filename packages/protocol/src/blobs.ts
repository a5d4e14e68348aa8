import { hashBytes, hashFields, inPieces, randomBytes, toHex } from "@openmates/crypto";
import type { Change } from "./changes.ts";
import { NO_HASH } from "./commit.ts";
import { fail } from "./errors.ts";
import { LIMITS } from "./limits.ts";
import type { BlobRef, PartOwner } from "./parts.ts";
import type { Transport } from "./transport.ts";

/** A blob travels and rests in pieces of this size, so that each is one ordinary signed request. */
export const PIECE_BYTES = 1024 * 1024;
/** The largest attachment, and room for what sealing adds. */
export const MOST_BLOB_BYTES = LIMITS.attachmentBytes + LIMITS.attachmentBytes / 8;

export function blobsOf(change: Change): BlobRef[] {
  return ("blobs" in change && change.blobs) || [];
}

/** A blob's hash runs over its pieces from `NO_HASH`, so that any relay process can take the next piece. */
export function nextBlobHash(previous: string, piece: Uint8Array): string {
  return hashFields("blob", previous, hashBytes(piece));
}

export function requireBlobSize(size: number): void {
  if (size > MOST_BLOB_BYTES) fail("LIMIT_EXCEEDED", "An attachment can be at most 1 GiB.");
}

export interface UploadPiece extends PartOwner {
  /** 16 random bytes, as hex, that the uploader picks. */
  upload: string;
  index: number;
  /** Every piece but the last is full. */
  last: boolean;
}

export interface StoredPiece extends PartOwner {
  hash: string;
  index: number;
}

export interface PieceTransport {
  /** A piece that arrives twice counts once. */
  putPiece(project: string, piece: UploadPiece, bytes: Uint8Array): Promise<void>;
  getPiece(project: string, piece: StoredPiece): Promise<Uint8Array>;
}

/** The streaming half of a `Transport`. */
export function blobStreams(pieces: PieceTransport): Pick<Transport, "putBlob" | "getBlob"> {
  return {
    async putBlob(project, { subject, item }, bytes) {
      const upload = toHex(randomBytes(16));
      let blob: BlobRef = { hash: NO_HASH, size: 0 };
      for await (const { piece, last } of inPieces(bytes, PIECE_BYTES)) {
        requireBlobSize(blob.size + piece.length);
        await pieces.putPiece(project, { subject, item, upload, index: blob.size / PIECE_BYTES, last }, piece);
        blob = { hash: nextBlobHash(blob.hash, piece), size: blob.size + piece.length };
      }
      return blob;
    },

    async *getBlob(project, { subject, item }, { hash, size }) {
      requireBlobSize(size);
      let running = NO_HASH;
      for (let index = 0, left = size; index === 0 || left > 0; index++, left -= PIECE_BYTES) {
        const piece = await pieces.getPiece(project, { subject, item, hash, index });
        running = nextBlobHash(running, piece);
        if (piece.length !== Math.min(left, PIECE_BYTES) || (left <= PIECE_BYTES && running !== hash)) {
          fail("INTEGRITY_ERROR", "The relay's copy of this file is not the one that was signed.");
        }
        yield piece;
      }
    },
  };
}
