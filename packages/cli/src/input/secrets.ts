import { optional } from "@openmates/host";
import * as z from "zod/mini";
import type { Cli } from "../core/cli.ts";
import { readTextFile } from "./text-file.ts";

export const secretFile = (what: string) =>
  optional(z.string().check(z.minLength(1)), `Read ${what} from a file, or with - from stdin`);

/** Takes an operation's `apiKey` from a file in place of a flag. */
export const KEY_FROM_FILE = {
  hidden: ["apiKey"],
  placeholders: { apiKey: "--api-key-file FILE" },
  fields: () => ({ apiKeyFile: secretFile("the API key") }),
};

export const KEY_PROMPT = "API key (not shown; Enter for none)";

/** The secret in the file that a flag names. With `-` on a terminal, it is typed unseen. */
export async function readSecret(
  cli: Cli,
  file: unknown,
  prompt = KEY_PROMPT,
  onPurpose?: string,
): Promise<string | undefined> {
  if (file === undefined) return undefined;
  return file === "-" && process.stdin.isTTY ? cli.askSecret(prompt) : readTextFile(String(file), onPurpose);
}
