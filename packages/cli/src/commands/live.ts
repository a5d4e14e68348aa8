import { optional, type TaskEvent, watchTasks } from "@openmates/host";
import * as z from "zod/mini";
import type { Cli } from "../core/cli.ts";
import { type Commands, ownCommand } from "../core/command.ts";
import { entryText } from "../print/activity.ts";
import { line, localTime, terminalJson } from "../terminal/text.ts";

function eventText(event: TaskEvent, cli: Cli): string {
  const { type, short_id, task, entry, created_at, actor_display_name: actor } = event;
  const name = `${cli.out.paint("bold", short_id ?? "")}${task ? ` ${line(task.title)}` : ""}`;
  // An entry shows a change of status itself.
  const changed = type === "updated" ? event.changed.filter((field) => !entry || field !== "status").join(", ") : "";
  if (entry) return `${name}  ${entryText(entry, cli)}${changed && ` (${changed})`}`;
  const time = cli.out.paint("dim", localTime(created_at));
  return `${name}  ${time}  ${line(actor)} ${type.replace("_", " ")}${changed && ` ${changed}`}`;
}

export const liveCommands: Commands = {
  "tasks watch": ownCommand({
    description: "Print each change to a task as it lands, until interrupted",
    examples: ["tasks watch", "tasks watch --json | jq -c 'select(.type == \"created\")'"],
    fields: () => ({
      after: optional(z.string(), "Go on from an earlier event's cursor"),
    }),
    async run(options, cli) {
      const events = watchTasks(await cli.session(), { ...options, signal: cli.interruption() });
      await events.ready;
      cli.notify({ kind: "info", message: "Watching for changes. Stop with Ctrl-C." });
      // One line each, on a terminal too.
      for await (const event of events)
        cli.print(cli.json ? terminalJson(JSON.stringify(event)) : eventText(event, cli));
    },
  }),
};
