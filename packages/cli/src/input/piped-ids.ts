import { fail } from "@openmates/host";
import { readPossiblyEmpty } from "./text-file.ts";

/** Puts the ids on stdin in the place of `-`. They are separated by white space or commas. */
export async function withPipedIds(typed: unknown, many: boolean): Promise<unknown> {
  const piped = (await readPossiblyEmpty("-")).match(/[^\s,]+/g) ?? [];
  if (piped.length === 0) fail("USAGE", "There are no ids on stdin, so nothing was done.");
  if (many) return [typed].flat().flatMap((id) => (id === "-" ? piped : id));
  return piped.length === 1 ? piped[0] : fail("USAGE", `This command takes one id, and stdin has ${piped.length}.`);
}
