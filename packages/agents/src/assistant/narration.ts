import type { ToolName } from "../tools/table.ts";
import type { ToolOutcome } from "../tools/toolbox.ts";

/** What each tool did, and what it tried. `#` stands for its task. */
const WORDS: Partial<Record<ToolName, [done: string, tried: string]>> = {
  list_tasks: ["Listed tasks", "list tasks"],
  ready_tasks: ["Listed the ready tasks", "list the ready tasks"],
  search_tasks: ["Searched the tasks", "search the tasks"],
  show_task: ["Read #", "read #"],
  read_activity: ["Read the activity of #", "read the activity of #"],
  create_task: ["Created #", "create a task"],
  update_task: ["Changed #", "change #"],
  add_comment: ["Commented on #", "comment on #"],
  add_dependency: ["Added a dependency to #", "add a dependency to #"],
  remove_dependency: ["Removed a dependency from #", "remove a dependency from #"],
  block_task: ["Blocked #", "block #"],
  submit_task: ["Submitted # for review", "submit #"],
};

/** A sentence for a tool call. It includes any comment, question or title, since a person watches for those. */
export function describeCall(name: string, input: object, { value }: ToolOutcome): string {
  const { id: found, error } = value as { id?: string; error?: { message: string } };
  const { id, message, reasonText, title } = input as Record<string, string | undefined>;
  const [done, tried] = WORDS[name as ToolName] ?? ["Used a tool", "use a tool"];
  const task = String(found ?? id ?? "the task").replace(/^\d+$/, "task $&");
  if (error) return `Could not ${tried.split("#").join(task)}: ${error.message}`;
  const written = message ?? reasonText ?? title;
  return done.split("#").join(task) + (written ? `: ${written}` : ".");
}

/** Joins a model's words and the remarks between them. A remark is a paragraph, so Markdown keeps it apart too. */
export class Narration {
  readonly #onText: ((text: string) => void) | undefined;
  #lineIsOpen = false;
  #gap = "";

  constructor(onText?: (text: string) => void) {
    this.#onText = onText;
  }

  write(text: string): void {
    if (text === "") return;
    if (this.#gap) this.#onText?.(this.#gap);
    this.#gap = "";
    this.#lineIsOpen = !text.endsWith("\n");
    this.#onText?.(text);
  }

  endParagraph(): void {
    if (this.#lineIsOpen) this.write("\n");
    this.#gap = "\n";
  }

  remark(text: string): void {
    if (this.#lineIsOpen) this.endParagraph();
    this.write(`${text}\n`);
    this.endParagraph();
  }
}
