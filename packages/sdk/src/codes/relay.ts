import { parseCode } from "./kinds.ts";

/** The address of the relay that a link or a code leads to. It asks no relay, and throws if the code is damaged. */
export async function codeRelay(typed: string): Promise<string> {
  return (await import("./code.ts")).decodeCode(parseCode(typed)?.kind ?? "invitation", typed).url;
}
