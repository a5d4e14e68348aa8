import { optional, type Shape } from "@openmates/host";
import * as z from "zod/mini";
import type { Cli } from "../core/cli.ts";
import { readTextFile } from "./text-file.ts";

/** Other users of a computer can read command lines, so the key is not a flag. */
export function withKeyFile({ apiKey: _, ...fields }: Shape): Shape {
  const apiKeyFile = optional(z.string().check(z.minLength(1)), "Read the API key from a file, or with - from stdin");
  return { ...fields, apiKeyFile };
}

export const askForKey = (cli: Cli): Promise<string> => cli.askSecret("API key (not shown; Enter for none)");

export async function readKey(cli: Cli, file: unknown): Promise<string | undefined> {
  if (file === undefined) return undefined;
  return file === "-" && process.stdin.isTTY ? askForKey(cli) : readTextFile(String(file));
}
