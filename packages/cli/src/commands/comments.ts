import { optional } from "@openmates/host";
import * as z from "zod/mini";
import { type Command, type Commands, fromOperations, type OutputOf } from "../core/command.ts";
import { entryText } from "../print/activity.ts";
import { lines } from "../terminal/text.ts";

const done = (verb: string) => (entry: OutputOf<"tasks.activity.add">) =>
  `${verb} comment ${entry.entry_id.slice(0, 8)}${entry.pending ? " (queued)" : ""}`;

const activityCommands = fromOperations({
  "tasks.activity.list": {
    examples: ["tasks activity list 12 --newest-first --limit 5"],
    print: ({ entries, next_cursor }, cli) =>
      lines(
        entries.map((entry) => entryText(entry, cli)),
        next_cursor && `For more, add: --cursor ${next_cursor}`,
      ),
  },
  "tasks.activity.show": {
    examples: ["tasks activity show 12 3f9a61c2"],
    print: (entry, cli) => entryText(entry, cli),
  },
  "tasks.activity.add": {
    examples: [
      'tasks activity add 12 --message "The API behaviour is verified."',
      "tasks activity add 12 --message-file - < report.md",
      'tasks activity add 12 --message "It fails like this." --attach trace.log',
    ],
    run: async (values, cli) =>
      values.message === undefined && values.attach === undefined
        ? (await import("../input/task-editor.ts")).commentInEditor(values, cli)
        : cli.call("tasks.activity.add", values),
    print: done("Added"),
  },
  "tasks.activity.edit": {
    examples: ['tasks activity edit 12 3f9a61c2 --message "Verified on Linux."', "tasks activity edit 12 3f9a61c2"],
    fields: () => ({ message: optional(z.string(), "The new text, in Markdown. Without it, your editor opens") }),
    run: async (values, cli) =>
      values.message === undefined
        ? (await import("../input/task-editor.ts")).editCommentInEditor(values, cli)
        : cli.call("tasks.activity.edit", values),
    print: done("Edited"),
  },
  "tasks.activity.delete": { examples: ["tasks activity delete 12 3f9a61c2"], print: done("Deleted") },
});

const add = activityCommands["tasks activity add"] as Command;

export const commentCommands: Commands = {
  ...activityCommands,
  "tasks comment": {
    ...add,
    description: "Comment on a task. With no text, your editor opens",
    args: ["id", "message"],
    examples: ['tasks comment 12 "Verified on Linux."', "tasks comment 12", "tasks comment 12 - < report.md"],
    async run(values, cli) {
      if (values.message !== "-") return add.run(values, cli);
      const { readTextFile } = await import("../input/text-file.ts");
      return add.run({ ...values, message: await readTextFile("-") }, cli);
    },
  },
};
