import {
  asKey,
  BrokenStream,
  type ByteStream,
  fromHex,
  openChunks,
  randomKey,
  type Sealed,
  sealChunks,
  toHex,
} from "@openmates/crypto";
import {
  type BlobRef,
  blobPlace,
  fail,
  LIMITS,
  type PartOwner,
  type ProjectId,
  type Transport,
} from "@openmates/protocol";
import { ignoring } from "../util/ignoring.ts";

/** A transport that takes nothing but sealed bytes. */
interface BlobTransport extends Pick<Transport, "getBlob"> {
  putBlob(project: ProjectId, owner: PartOwner, bytes: AsyncIterable<Sealed>): Promise<BlobRef>;
}

/** What blobs need of a project. */
interface Project {
  id: ProjectId;
  /** @internal */
  connect(): Promise<{ transport: BlobTransport }>;
}

/** What opens a blob. It belongs in a sealed part. */
export interface BlobSecret {
  key: string;
  /** Of the plaintext. */
  size: number;
}

export function requireFileSize(size: number): void {
  if (size > LIMITS.attachmentBytes) fail("LIMIT_EXCEEDED", "An attachment can be at most 1 GiB.");
}

/** Seals bytes under a key of their own as they upload. A change about `owner` must then name `blob`. */
export async function uploadBlob(
  project: Project,
  owner: PartOwner,
  bytes: ByteStream,
  onBytes?: (done: number) => void,
): Promise<BlobSecret & { blob: BlobRef }> {
  const key = randomKey();
  let size = 0;
  async function* counted(): AsyncGenerator<Uint8Array> {
    for await (const chunk of bytes) {
      if (!(chunk instanceof Uint8Array)) fail("USAGE", "An attachment's stream must give bytes, not text.");
      size += chunk.length;
      requireFileSize(size);
      yield chunk;
      onBytes?.(size);
    }
  }
  const { transport } = await project.connect();
  const blob = await transport.putBlob(project.id, owner, sealChunks(key, blobPlace(project.id, owner), counted()));
  return { key: toHex(key), size, blob };
}

/** Each chunk is authentic, but the file is whole only if the stream ends with no error. */
export async function* downloadBlob(
  project: Project,
  owner: PartOwner,
  blob: BlobRef,
  { key, size }: BlobSecret,
): AsyncGenerator<Uint8Array> {
  const sealed = (await project.connect()).transport.getBlob(project.id, owner, blob);
  try {
    yield* openChunks(asKey(fromHex(key)), blobPlace(project.id, owner), sealed, size);
  } catch (error) {
    if (error instanceof BrokenStream) fail("INTEGRITY_ERROR", "The file was altered, cut or reordered.");
    throw error;
  }
}

export async function hasBlob(
  transport: Transport,
  project: ProjectId,
  owner: PartOwner,
  blob: BlobRef,
): Promise<boolean> {
  const pieces = transport.getBlob(project, owner, blob)[Symbol.asyncIterator]();
  return (await pieces.next().catch(ignoring("NOT_FOUND"))) !== undefined;
}
