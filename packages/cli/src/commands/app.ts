import { join } from "node:path";
import { about } from "@openmates/host";
import * as z from "zod/mini";
import { type Commands, ownCommand } from "../core/command.ts";
import { line, lines } from "../terminal/text.ts";

export const appCommands: Commands = {
  "app build": ownCommand({
    description: "Write the app for browsers and phones as static files, for any host",
    examples: ["app build ./site"],
    args: ["folder"],
    fields: () => ({ folder: about(z.string().check(z.minLength(1)), "A new folder, or that of an earlier build") }),
    async run({ folder }) {
      const { writeAppFolder } = await import("@openmates/host/servers/app-folder");
      return writeAppFolder(join(import.meta.dirname, "app"), folder);
    },
    print: ({ folder, hash, files, other_files }) =>
      lines(
        `Wrote ${files} files to ${line(folder)}`,
        `SHA-256: ${hash}`,
        other_files.length > 0 && `Left as they were, and not covered by the hash: ${line(other_files.join(", "))}`,
        "Serve them over HTTPS on an origin of their own. Then: openmates projects settings --app-url ADDRESS",
      ),
  }),
};
