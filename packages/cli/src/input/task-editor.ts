// Tasks and comments that are written in the user's editor.
import { fail, type Task, withPresentNames } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import type { OutputOf, Values } from "../core/command.ts";
import { editText, LeftEmpty } from "./editor.ts";

interface TaskText {
  title: string;
  description: string;
}

/** A Markdown file has no room for instructions, so its name gives them. */
const TASK_FILE = "title-then-description.md";

const toFile = ({ title, description }: TaskText): string =>
  `${title.replace(/\s*[\r\n]\s*/g, " ")}\n\n${description}`.trimEnd();

/** The first line that is not blank is the title, and the rest is the description. */
function fromFile(text: string): TaskText {
  const [title = "", ...rest] = text.trim().split(/\r?\n/);
  const start = rest.findIndex((line) => line.trim());
  return { title: title.trim(), description: rest.slice(Math.max(start, 0)).join("\n") };
}

const given = ({ title, description }: Values, task?: TaskText): TaskText => ({
  title: String(title ?? task?.title ?? ""),
  description: String(description ?? task?.description ?? ""),
});

/** Looking first means that nobody writes a page for a task that is not there. */
const lookAt = (cli: Cli, { id, project }: Values): Promise<Task> =>
  cli.call("tasks.show", { id, project, peek: true });

export function createInEditor(values: Values, cli: Cli): Promise<Task> {
  return editText(cli, {
    // A text that was kept must not take the place of one that is given now.
    key: `create ${toFile(given(values))}`,
    name: TASK_FILE,
    text: toFile(given(values)),
    base: null,
    save(text) {
      const { title, description } = fromFile(text);
      if (!title) throw new LeftEmpty("task");
      return cli.call("tasks.create", { ...values, title, description: description || undefined });
    },
  });
}

export async function editInEditor(values: Values, cli: Cli): Promise<OutputOf<"tasks.edit">> {
  if (Array.isArray(values.id)) fail("USAGE", "--editor takes one task.");
  const task = await lookAt(cli, values);
  const stored = { title: task.title, description: task.description ?? "" };
  return editText(cli, {
    key: `edit ${task.task_id}`,
    name: TASK_FILE,
    text: toFile(given(values, stored)),
    base: stored,
    async save(text, base) {
      const [before, after] = [fromFile(toFile(base)), fromFile(text)];
      if (!after.title) throw new LeftEmpty("task");
      // Only what was changed is sent, so that others' edits to the rest stay.
      const title = after.title === before.title ? undefined : after.title;
      const description = after.description === before.description ? undefined : after.description;
      const descriptionBase = description === undefined ? undefined : base.description;
      const input: Values = { ...values, title, description, descriptionBase };
      const { id, project, ...edits } = input;
      if (Object.values(edits).some((value) => value !== undefined)) return cli.call("tasks.edit", input);
      cli.notify({ kind: "info", message: "Nothing was changed." });
      return task;
    },
  });
}

function requireTerminal(cli: Cli): void {
  if (!cli.interactive) fail("USAGE", "message is required.", { field: "message" });
}

function messageIn(text: string): string {
  if (!text.trim()) throw new LeftEmpty("comment");
  return text.trimEnd();
}

export async function commentInEditor(values: Values, cli: Cli): Promise<OutputOf<"tasks.activity.add">> {
  requireTerminal(cli);
  return editText(cli, {
    key: `comment ${(await lookAt(cli, values)).task_id}`,
    name: "comment.md",
    text: "",
    base: null,
    save: (text) => cli.call("tasks.activity.add", { ...values, message: messageIn(text) }),
  });
}

export async function editCommentInEditor(values: Values, cli: Cli): Promise<OutputOf<"tasks.activity.edit">> {
  requireTerminal(cli);
  const { id, entry, project } = values;
  const { entry_id, message, mentions } = await cli.call("tasks.activity.show", { id, entry, project });
  return editText(cli, {
    key: `comment-edit ${entry_id}`,
    name: "comment.md",
    text: withPresentNames(message ?? "", mentions),
    base: message ?? "",
    save(text, messageBase) {
      const typed = messageIn(text);
      const edited = typed === messageBase.trimEnd() ? messageBase : typed;
      return cli.call("tasks.activity.edit", { ...values, message: edited, messageBase });
    },
  });
}
