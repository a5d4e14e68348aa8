import { fail, optional } from "@openmates/host";
import * as z from "zod/mini";
import type { Cli } from "../core/cli.ts";

export const shortHash = (hash: string | null): string => hash?.slice(0, 16) ?? "";

export const hashUnlessAsked = () => ({
  hash: optional(z.string(), "The hash that was shown with the content. Without it, you are shown it and asked"),
});

/** The hash that was typed, or else that of the content which the user now reads and agrees to. */
export async function agreedHash(
  cli: Cli,
  typed: unknown,
  show: () => Promise<{ text: string; hash: string | null }>,
): Promise<string> {
  if (typeof typed === "string") return typed;
  if (!cli.interactive)
    fail("USAGE", "Run this in a terminal to be asked, or add the hash that the matching `show` command prints.");
  const { text, hash } = await show();
  cli.print(text);
  return hash && (await cli.confirm("Approve this?")) ? hash : fail("FORBIDDEN", "Nothing was approved.");
}
