import { createReadStream } from "node:fs";
import { fail, LIMITS } from "@openmates/host";

/** Room for a text at the limit that was saved as UTF-16. */
const MOST_BYTES = 2 * LIMITS.textBytes + 2;

/** The text of a file, or with `-` of stdin. It stops reading at the limit. */
export async function readTextFile(path: string): Promise<string> {
  const name = path === "-" ? "stdin" : path;
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of path === "-" ? process.stdin : createReadStream(path)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size > MOST_BYTES) break;
    }
  } catch (error) {
    fail("INVALID_INPUT", `Cannot read ${name}: ${(error as Error).message}`);
  }
  if (size > MOST_BYTES) fail("LIMIT_EXCEEDED", `The text in ${name} is longer than the limit of 1 MiB.`);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(Buffer.concat(chunks));
  } catch {
    return fail("INVALID_INPUT", `${name} is not UTF-8 text. Save it as UTF-8 and try again.`);
  }
}
