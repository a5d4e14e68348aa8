import { fail } from "@openmates/host";
import { INTERRUPTED } from "../core/cli.ts";
import { fromOperations } from "../core/command.ts";
import { fileSize, line, localTime } from "../terminal/text.ts";

export const attachmentCommands = fromOperations({
  "tasks.attachments.list": {
    examples: ["tasks attachments list 12"],
    print: ({ attachments }) =>
      attachments
        .map(
          ({ name, size, entry_id, created_at }) =>
            `${localTime(created_at)}  ${entry_id.slice(0, 8)}  ${fileSize(size).padStart(9)}  ${line(name)}`,
        )
        .join("\n") || "No attachments.",
  },
  "tasks.attachments.get": {
    examples: [
      "tasks attachments get 12 trace.log --output /tmp/trace.log",
      "tasks attachments get 12 notes.txt --output -",
    ],
    async run({ output = ".", ...values }, cli) {
      // An exit, unlike a signal's default, lets the partial file be removed.
      cli.interruption().addEventListener("abort", () => process.exit(INTERRUPTED));
      if (output !== "-") return cli.call("tasks.attachments.get", { ...values, output });
      if (cli.json || cli.out.isTerminal) {
        fail("USAGE", "--output - writes the file's own bytes, so it needs a pipe or a file, and no --json.");
      }
      const { whenWhole } = await import("@openmates/host/storage/spool");
      const file = await cli.call("tasks.attachments.get", values);
      for await (const chunk of whenWhole(file.stream())) cli.out.write(chunk);
      return undefined;
    },
    print: ({ path, size }) => `Saved ${line(path ?? "")} (${fileSize(size)})`,
  },
});
