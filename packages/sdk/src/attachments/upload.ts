import { type ByteStream, utf8 } from "@openmates/crypto";
import { BLOBS_PER_CHANGE, fail, hasCode, type PartOwner } from "@openmates/protocol";
import { requireFileSize, uploadBlob } from "../blobs/transfer.ts";
import type { CommentIntent } from "../model/intents.ts";
import type { Context } from "../project/context.ts";
import type { FileSource } from "../project/services.ts";
import { diskOf } from "./disk.ts";

/** A file to attach, given by its content. */
export interface AttachmentData {
  /** The file's name. */
  name: string;
  /** Its content. */
  data: Uint8Array | Blob | ByteStream | string;
  /** A stream's length in bytes, which only serves to show progress. */
  size?: number;
}

/** A file to attach: a path, where there is a file system, or a name with the content. */
export type AttachmentInput = string | AttachmentData;

const LONGEST_NAME = 255;

async function* blobChunks(blob: Blob): AsyncGenerator<Uint8Array> {
  const step = 1024 * 1024;
  for (let start = 0; start < blob.size; start += step) {
    yield new Uint8Array(await blob.slice(start, start + step).arrayBuffer());
  }
}

function sourceOf({ name, data, size }: AttachmentData): FileSource {
  if (typeof data === "string") return sourceOf({ name, data: utf8(data) });
  if (data instanceof Uint8Array) return { name, size: data.length, bytes: [data] };
  if (data instanceof Blob) return { name, size: data.size, bytes: blobChunks(data) };
  if (Symbol.asyncIterator in Object(data) || Symbol.iterator in Object(data)) return { name, size, bytes: data };
  return fail("USAGE", `The data of "${name}" must be bytes, text, a Blob or a stream of bytes.`);
}

/** Finds every fault that can be found before a byte is sent. */
export async function openSources(inputs: AttachmentInput[], context: Context): Promise<FileSource[]> {
  if (inputs.length > BLOBS_PER_CHANGE) fail("LIMIT_EXCEEDED", `A comment can have at most ${BLOBS_PER_CHANGE} files.`);
  const sources: FileSource[] = [];
  for (const input of inputs) {
    const source = typeof input === "string" ? await (await diskOf(context)).read(input) : sourceOf(input);
    const name = source.name.normalize();
    if (!name.trim() || name.length > LONGEST_NAME) {
      fail("USAGE", `An attachment's name must have 1 to ${LONGEST_NAME} characters.`);
    }
    if (sources.some((other) => other.name === name)) {
      fail("USAGE", `Two of the files are called "${name}". Rename one, or attach them in separate comments.`);
    }
    requireFileSize(source.size ?? 0);
    sources.push({ ...source, name });
  }
  return sources;
}

export async function uploadSources(
  sources: FileSource[],
  owner: PartOwner,
  { project, session, signal }: Context,
): Promise<NonNullable<CommentIntent["files"]>> {
  const files: NonNullable<CommentIntent["files"]> = [];
  for (const { name, size = 0, bytes } of sources) {
    const onBytes = (done: number): void => {
      signal?.throwIfAborted();
      session.progress(`Uploading ${name}`, done, Math.max(done, size));
    };
    try {
      files.push({ name, ...(await uploadBlob(await project(), owner, bytes, onBytes)) });
    } catch (error) {
      if (!hasCode(error, "RELAY_UNREACHABLE")) throw error;
      fail(error.code, `${error.message} The upload of ${name} broke off, so the comment was not added. Try again.`);
    }
  }
  return files;
}
