import { fail, LIMITS, readText } from "@openmates/host";

/** Room for a text at the limit that was saved as UTF-16. */
const MOST_BYTES = 2 * LIMITS.textBytes + 2;

/** A description or a comment from a file, or with `-` from stdin. */
export function readTextFile(path: string): Promise<string> {
  return readText(path, (bytes) => {
    if (bytes > MOST_BYTES)
      fail("LIMIT_EXCEEDED", `The text in ${path === "-" ? "stdin" : path} is over the limit of 1 MiB.`);
  });
}
