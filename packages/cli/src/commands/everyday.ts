import { about, fail, flag, optional, several } from "@openmates/host";
import * as z from "zod/mini";
import { type Command, type Commands, fromOperations } from "../core/command.ts";
import { stoppableStream } from "../core/streaming.ts";
import { newestCommentsText } from "../print/activity.ts";
import { searchText } from "../print/planning.ts";
import { changedTasks, idOf, rejectionText, taskDetails, taskLine, taskSection, waitingOn } from "../print/tasks.ts";
import { unattendedLines } from "../print/unattended.ts";
import { line, lines, paragraphs } from "../terminal/text.ts";
import { commentCommands } from "./comments.ts";
import { listing, wavesListing } from "./listing.ts";

const SHOWN_COMMENTS = 3;

const editor = () => flag("Write the title and the description in your editor");

const taskCommands = fromOperations({
  "tasks.create": {
    args: ["title"],
    examples: [
      'tasks create --title "Prepare release" --assign user',
      'tasks create "Fix the login" --priority high --label bug --due "friday 5pm"',
      "tasks create --editor",
    ],
    fields: () => ({ title: optional(z.string(), "What is to be done. Only --editor needs none"), editor: editor() }),
    async run({ editor, ...values }, cli) {
      if (editor) return (await import("../input/task-editor.ts")).createInEditor(values, cli);
      if (values.title === undefined) fail("USAGE", "The TITLE is missing. See: openmates tasks create --help");
      return cli.call("tasks.create", values);
    },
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
  "tasks.show": {
    examples: ["tasks show TASK-12", "tasks show 12 --comments 10"],
    run: (values, cli) => cli.call("tasks.show", cli.json ? values : { comments: SHOWN_COMMENTS, ...values }),
    print: (task, cli, { comments }) => paragraphs(taskDetails(task, cli), newestCommentsText(task, cli, !!comments)),
  },
  "tasks.edit": {
    examples: [
      "tasks edit 12 --due none --add-label ui",
      "tasks edit 12 --description-file notes.md --if-version 3",
      "tasks edit 12 --editor",
    ],
    fields: () => ({ editor: editor() }),
    run: async ({ editor, ...values }, cli) =>
      editor ? (await import("../input/task-editor.ts")).editInEditor(values, cli) : cli.call("tasks.edit", values),
    print: changedTasks,
  },
  "tasks.start": {
    examples: ["tasks start 12"],
    run: (values, cli) => cli.call("tasks.start", values, stoppableStream(cli)),
    print: changedTasks,
  },
  "tasks.done": {
    examples: ["tasks done 12 13 14", "tasks done 12-14", "tasks done - < ids.txt"],
    print: changedTasks,
  },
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
});

const alias = (name: string, example: string): Command => ({
  ...(taskCommands[name] as Command),
  description: `The same as ${name}`,
  examples: [example],
});

/** The commands that are loaded at every start, because they are run most. The rest are in `all.ts`. */
export const everydayCommands: Commands = {
  ...taskCommands,
  "tasks add": alias("tasks create", 'tasks add "Fix the login"'),
  "tasks ls": alias("tasks list", "tasks ls --label bug"),
  ...commentCommands,
};
