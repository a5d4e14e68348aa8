import { fail, INVISIBLE, LIMITS, readText } from "@openmates/host";

/** Room for a text at the limit that was saved as UTF-16. */
const MOST_BYTES = 2 * LIMITS.textBytes + 2;

const nameOf = (path: string): string => (path === "-" ? "stdin" : path);

/** The text in a file, or with `-` on stdin, even if there is none. */
export function readPossiblyEmpty(path: string): Promise<string> {
  return readText(path, (bytes) => {
    if (bytes > MOST_BYTES) fail("LIMIT_EXCEEDED", `The text in ${nameOf(path)} is over the limit of 1 MiB.`);
  });
}

/**
 * The same, but it refuses a text with nothing to see. That is what a failed command leaves in a pipe or a file, and
 * it must not erase what was there.
 * @param onPurpose - A sentence for someone who meant to give nothing.
 */
export async function readTextFile(path: string, onPurpose?: string): Promise<string> {
  const text = await readPossiblyEmpty(path);
  if (new RegExp(`(?!${INVISIBLE})\\S`, "u").test(text)) return text;
  return fail("USAGE", [`There is no text in ${nameOf(path)}, so nothing was changed.`, onPurpose].join(" ").trim());
}
