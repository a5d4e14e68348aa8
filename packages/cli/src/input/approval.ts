import { fail, type Operations, optional } from "@openmates/host";
import * as z from "zod/mini";
import type { Cli } from "../core/cli.ts";
import type { OperationCommand, OutputOf, Values } from "../core/command.ts";

export const shortHash = (hash: string | null): string => hash?.slice(0, 16) ?? "";

/** A command that approves by the hash that was typed, or else by that of what the user now reads and agrees to. */
export function approving<Name extends keyof Operations>(
  name: Name,
  show: (values: Values, cli: Cli) => Promise<{ text: string; hash: string | null }>,
): Pick<OperationCommand<Name>, "fields" | "run"> {
  return {
    fields: () => ({
      hash: optional(z.string(), "The hash that was shown with the content. Without it, you are shown it and asked"),
    }),
    async run(values, cli): Promise<OutputOf<Name>> {
      if (values.hash !== undefined) return cli.call(name, values);
      if (!cli.interactive)
        fail("USAGE", "Run this in a terminal to be asked, or add the hash that the matching `show` command prints.");
      const { text, hash } = await show(values, cli);
      cli.print(text);
      if (!hash || !(await cli.confirm("Approve this?"))) fail("FORBIDDEN", "Nothing was approved.");
      return cli.call(name, { ...values, hash });
    },
  };
}
