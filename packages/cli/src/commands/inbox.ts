import { fail, flag, notifying, optional } from "@openmates/host";
import * as z from "zod/mini";
import type { Cli } from "../core/cli.ts";
import { fromOperations, type OutputOf } from "../core/command.ts";
import { aboutItem, arrivalText, feedText, idOfItem, inboxText } from "../print/inbox.ts";
import { taskLine } from "../print/tasks.ts";
import { lines, localTime, terminalJson } from "../terminal/text.ts";

/** What is there at the start is printed, but is no news to notify of. */
async function watch(project: unknown, command: string | undefined, cli: Cli): Promise<undefined> {
  const signal = cli.interruption();
  for (let seen: string[] | undefined; !signal.aborted; ) {
    const arrivals: OutputOf<"inbox.wait"> = await cli.call("inbox.wait", { project, seen }, { signal });
    for (const item of arrivals.items) {
      cli.print(cli.json ? terminalJson(JSON.stringify(item)) : arrivalText(item, cli));
      const about = { ...item, event: item.kind, task: idOfItem(item), message: aboutItem(item) };
      if (command && seen) await (await notifying()).runNotifyCommand(await cli.session(), command, about);
    }
    if (!seen) cli.notify({ kind: "info", message: "Watching your inbox. Stop with Ctrl-C." });
    ({ seen } = arrivals);
  }
}

const marked = (verb: string) => (output: OutputOf<"inbox.read">, cli: Cli) =>
  lines(
    output.tasks.length > 0
      ? output.tasks.map((task) => `${verb} ${taskLine(task, cli)}`)
      : "Everything is marked as read.",
    output.until !== undefined && `Back in your inbox at ${localTime(output.until)}.`,
  );

export const inboxCommands = fromOperations({
  inbox: {
    examples: [
      "inbox",
      "inbox --all",
      `inbox --watch --notify 'notify-send -- "$OPENMATES_TITLE" "$OPENMATES_MESSAGE"'`,
    ],
    bare: true,
    fields: () => ({
      watch: flag("Print each new item as it comes, until interrupted"),
      notify: optional(z.string(), "With --watch: a shell command to run for each"),
    }),
    run({ watch: watches, notify, ...values }, cli) {
      if (watches && (values.all || values.limit)) fail("USAGE", "--watch takes neither --all nor --limit.");
      if (watches) return watch(values.project, notify as string | undefined, cli);
      return notify === undefined ? cli.call("inbox", values) : fail("USAGE", "--notify is for --watch.");
    },
    print: inboxText,
  },
  "inbox.wait": {
    examples: ["inbox wait --json"],
    bare: true,
    print: ({ items }, cli) => lines(items.map((item) => arrivalText(item, cli))) || "Nothing is unread.",
  },
  "inbox.read": { examples: ["inbox read 12", "inbox read --all"], print: marked("Read") },
  "inbox.snooze": { examples: ["inbox snooze 12 --until monday"], print: marked("Snoozed") },
  "tasks.follow": { examples: ["tasks follow 12"], print: marked("Following") },
  "tasks.unfollow": { examples: ["tasks unfollow 12"], print: marked("Stopped following") },
  feed: { examples: ["feed", "feed --since monday --by codex"], bare: true, print: feedText },
});
