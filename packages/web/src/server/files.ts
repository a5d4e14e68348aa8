import type { IncomingMessage, ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { fail, LIMITS } from "@openmates/sdk";
import { addFiles, type Backend, getFile } from "../backend/calls.ts";
import type { UploadHeader } from "../shared/wire.ts";

/** Cuts a request's body into consecutive pieces, none of which is held in memory whole. */
function cutter(request: IncomingMessage): (size: number) => AsyncGenerator<Buffer> {
  const chunks = request.iterator({ destroyOnReturn: false });
  let rest: Buffer = Buffer.alloc(0);
  return async function* take(size) {
    for (let left = size; left > 0; ) {
      if (rest.length === 0) rest = (await chunks.next()).value ?? fail("INVALID_INPUT", "The upload was cut short.");
      const piece = rest.subarray(0, left);
      rest = rest.subarray(piece.length);
      left -= piece.length;
      yield piece;
    }
  };
}

async function upload(backend: Backend, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const take = cutter(request);
  const headerBytes = Number(request.headers["x-header-bytes"]);
  if (!(headerBytes <= LIMITS.requestBytes)) fail("LIMIT_EXCEEDED", "The comment is too long.");
  const { input, files } = (await json(take(headerBytes))) as UploadHeader;
  const attach = files.map(({ name, size }) => ({ name, size, data: take(size) }));
  response.end(JSON.stringify(await addFiles(backend, input, attach)));
}

async function download(backend: Backend, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const input = (await json(request)) as Record<string, unknown>;
  const file = await getFile(backend, input);
  // This type keeps a browser from running the file.
  response.writeHead(200, { "Content-Type": "application/octet-stream", "Content-Length": file.size });
  await pipeline(file.stream(), response);
}

export const FILE_ROUTES = new Map([
  ["/api/upload", upload],
  ["/api/download", download],
]);
