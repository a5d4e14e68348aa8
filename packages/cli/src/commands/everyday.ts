import { about, several } from "@openmates/host";
import * as z from "zod/mini";
import { fromOperations } from "../core/command.ts";
import { stoppableStream } from "../core/streaming.ts";
import { entryText } from "../print/activity.ts";
import { searchText } from "../print/planning.ts";
import { changedTasks, idOf, rejectionText, taskDetails, taskLine, taskSection, waitingOn } from "../print/tasks.ts";
import { unattendedLines } from "../print/unattended.ts";
import { line, lines } from "../terminal/text.ts";
import { listing, wavesListing } from "./listing.ts";

/** The commands that are loaded at every start, because they are run most. The rest are in `all.ts`. */
export const everydayCommands = fromOperations({
  "tasks.create": {
    args: ["title"],
    examples: [
      'tasks create --title "Prepare release" --assign user',
      'tasks create "Fix the login" --priority high --label bug --due "friday 5pm"',
    ],
    print: (task, cli) => `Created ${changedTasks(task, cli)}`,
  },
  "tasks.list": listing("tasks.list", {
    examples: [
      "tasks list --assign user --label bug",
      "tasks list --status done --sort updated --limit 10",
      "tasks list --deleted",
    ],
    whenEmpty: (_, cli, { project, deleted, ...options }) =>
      Object.keys(options).length > 0
        ? "No tasks match."
        : deleted
          ? "The trash is empty."
          : `No open tasks. Add one with: ${cli.command("tasks.create", { title: null })}`,
  }),
  "tasks.ready": listing("tasks.ready", {
    examples: ["tasks ready --limit 5", "tasks ready --label backend --assign unassigned"],
    whenEmpty: ({ reasons = [], next }, cli) => lines("Nothing is ready.", reasons, next && cli.step(next)),
    linesBelow: ({ unattended = [] }, cli) => unattendedLines(unattended, cli),
  }),
  "tasks.waves": wavesListing(),
  "tasks.search": {
    examples: ["tasks search login timeout", `tasks search '"rate limit" relay' --all --label bug`],
    fields: () => ({ text: about(several(z.string()), 'Words or "quoted phrases", all of which a task must hold') }),
    run: ({ text, ...values }, cli) => cli.call("tasks.search", { ...values, text: [text].flat().join(" ") }),
    print: searchText,
  },
  "tasks.board": {
    examples: ["tasks board --assign user"],
    print: async ({ columns }, cli) => (await import("../print/board.ts")).board(columns, cli),
  },
  "tasks.show": { examples: ["tasks show TASK-12"], print: taskDetails },
  "tasks.edit": {
    examples: ["tasks edit 12 --due none --add-label ui", "tasks edit 12 --description-file notes.md --if-version 3"],
    print: changedTasks,
  },
  "tasks.start": {
    examples: ["tasks start 12"],
    run: (values, cli) => cli.call("tasks.start", values, stoppableStream(cli)),
    print: changedTasks,
  },
  "tasks.done": { examples: ["tasks done 12 13 14"], print: changedTasks },
  "tasks.block": {
    examples: ['tasks block 12 --reason-text "Needs the API key" --reason-code missing_credentials'],
    print: changedTasks,
  },
  "tasks.unblock": { examples: ["tasks unblock 12"], print: changedTasks },
  "tasks.skip": { examples: ["tasks skip 12"], print: changedTasks },
  "tasks.cancel": { examples: ['tasks cancel 12 --message "Out of scope."'], print: changedTasks },
  "tasks.reopen": { examples: ["tasks reopen 12"], print: changedTasks },
  "tasks.claim": {
    examples: ["tasks claim", "tasks claim --label backend", "tasks claim 12"],
    print: (task, cli) =>
      lines(
        `${line(task.claimed_by ?? "You")} claimed ${idOf(task)}  ${line(task.title)}`,
        task.rejection && rejectionText(task.rejection, cli),
        task.waiting_on.length > 0 && `It still waits on ${waitingOn(task).join(", ")}.`,
      ),
  },
  "tasks.release": { examples: ["tasks release 12"], print: changedTasks },
  "tasks.delete": {
    examples: ["tasks delete 12", "tasks delete 12 --confirm"],
    print: ({ deleted, erased, kept, unblocked }, cli, { project }) =>
      lines(
        deleted.map((task) => `Deleted ${taskLine(task, cli)}`),
        taskSection("Moved up a level", kept, cli),
        taskSection("Unblocked", unblocked, cli),
        !erased && `Kept in the trash for 30 days. To take this back: ${cli.command("tasks.undo", { project })}`,
      ),
  },
  "tasks.undelete": {
    examples: ["tasks undelete 12"],
    print: ({ tasks, returned, warnings }, cli) =>
      lines(
        tasks.map((task) => `Brought back ${taskLine(task, cli)}`),
        taskSection("Subtasks again", returned, cli),
        warnings.map(line),
      ),
  },
  "tasks.activity.list": {
    examples: ["tasks activity list 12 --newest-first --limit 5"],
    print: ({ entries, next_cursor }, cli) =>
      lines(
        entries.map((entry) => entryText(entry, cli)),
        next_cursor && `For more, add: --cursor ${next_cursor}`,
      ),
  },
  "tasks.activity.add": {
    examples: [
      'tasks activity add 12 --message "The API behaviour is verified."',
      "tasks activity add 12 --message-file - < report.md",
      'tasks activity add 12 --message "It fails like this." --attach trace.log',
    ],
    print: (entry) => `Added comment ${entry.entry_id.slice(0, 8)}${entry.pending ? " (queued)" : ""}`,
  },
  "tasks.activity.delete": {
    examples: ["tasks activity delete 12 3f9a61c2"],
    print: (entry) => `Deleted comment ${entry.entry_id.slice(0, 8)}${entry.pending ? " (queued)" : ""}`,
  },
});
