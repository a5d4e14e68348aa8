import { once } from "node:events";
import { join } from "node:path";
import {
  displayId,
  flag,
  openSession,
  operations,
  optional,
  PrivateFolder,
  type TaskEvent,
  watchTasks,
} from "@openmates/host";
import type { RunningBoard } from "@openmates/web/server/serve";
import * as z from "zod/mini";
import type { Cli } from "../core/cli.ts";
import { type Commands, ownCommand } from "../core/command.ts";
import { entryText } from "../print/activity.ts";
import { line, localTime, terminalJson } from "../terminal/text.ts";

function eventText(event: TaskEvent, cli: Cli): string {
  const { type, task, entry, created_at, actor_display_name: actor } = event;
  const name = `${cli.out.paint("bold", displayId(event) ?? "")}${task ? ` ${line(task.title)}` : ""}`;
  // An entry shows a change of status itself.
  const changed = type === "updated" ? event.changed.filter((field) => !entry || field !== "status").join(", ") : "";
  if (entry) return `${name}  ${entryText(entry, cli)}${changed && ` (${changed})`}`;
  const time = cli.out.paint("dim", localTime(created_at));
  return `${name}  ${time}  ${line(actor)} ${event.erased ? "erased" : type.replace("_", " ")}${changed && ` ${changed}`}`;
}

const CONTESTED =
  "Two pages came with the ticket that was meant for your browser, so both are shut out. " +
  "Another program may have read it and acted as you: look over the latest changes. The printed address still works.";

/** The ticket waits in the state folder, which no agent of the runner can read. */
async function openBrowser(board: RunningBoard, stateDir: string | undefined, cli: Cli): Promise<void> {
  const { openInBrowser } = await import("@openmates/web/server/browser");
  const folder = new PrivateFolder(stateDir);
  const address = board.issueTicket({
    onEnded: () => folder.remove(),
    onContested: () => cli.notify({ kind: "warning", message: CONTESTED }),
  });
  await openInBrowser(address, (page) => folder.write("open.html", page));
}

export const liveCommands: Commands = {
  "tasks watch": ownCommand({
    description: "Print each change to a task as it lands, until interrupted",
    examples: ["tasks watch", "tasks watch --json | jq -c 'select(.type == \"created\")'"],
    fields: () => ({ after: optional(z.string(), "Go on from an earlier event's cursor") }),
    async run(options, cli) {
      const events = watchTasks(await cli.session(), { ...options, signal: cli.interruption() });
      await events.ready;
      cli.notify({ kind: "info", message: "Watching for changes. Stop with Ctrl-C." });
      // One line each, on a terminal too.
      for await (const event of events)
        cli.print(cli.json ? terminalJson(JSON.stringify(event)) : eventText(event, cli));
    },
  }),
  ui: ownCommand({
    description: "Open the board in your browser",
    examples: ["ui", "ui --port 8470 --no-open"],
    fields: () => ({
      port: optional(z.int().check(z.gte(0), z.lte(65_535)), "The port (by default, or with 0, a free one)"),
      open: flag("Open a browser. With --no-open, only print the address"),
    }),
    async run({ port, open = true, project }, cli) {
      const { serveBoard } = await import("@openmates/web/server/serve");
      let stateDir: string | undefined;
      const board = await serveBoard({
        port,
        operations,
        syntax: cli.adviser.syntax(),
        assets: join(import.meta.dirname, "board"),
        async openSession(onNotice) {
          const session = await openSession({ project, onNotice });
          session.actsOnlyWhenAsked = true;
          stateDir = session.services.computer?.stateDir;
          // A wrong --project is better refused here than in the page.
          await session.project();
          return session;
        },
      });
      const { url } = board;
      const interrupted = once(cli.interruption(), "abort");
      if (cli.json) cli.printJson({ url });
      else cli.print(`The board is at ${url}\nThe address is a secret, and works until you stop this with Ctrl-C.`);
      if (open) await openBrowser(board, stateDir, cli);
      await interrupted;
      await board.close();
    },
  }),
};
