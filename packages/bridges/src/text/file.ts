import { createReadStream } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { fail, OpenMatesError } from "@openmates/sdk";

export function unreadable(path: string, error: unknown): never {
  const { code, message } = error as NodeJS.ErrnoException;
  return code === "ENOENT"
    ? fail("NOT_FOUND", `There is no file or folder ${path}.`)
    : fail("INVALID_INPUT", `${path} cannot be read: ${message}`);
}

export function decode(bytes: Uint8Array, path: string): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal: true }).decode(bytes);
  } catch {
    return fail("INVALID_INPUT", `${path} is not UTF-8 text. Save it as UTF-8 (in a spreadsheet, "CSV UTF-8").`);
  }
}

/** Reads a file, or with `-` stdin. `checkSize` sees the bytes so far, because a pipe has no size to ask for. */
export async function readText(path: string, checkSize: (bytes: number, path: string) => void): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path, { highWaterMark: 2 ** 20 })) {
      size += chunk.length;
      checkSize(size, path);
      chunks.push(chunk);
    }
  } catch (error) {
    if (error instanceof OpenMatesError) throw error;
    unreadable(path, error);
  }
  return decode(Buffer.concat(chunks), path);
}
