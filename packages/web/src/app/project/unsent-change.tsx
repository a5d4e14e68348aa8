import type { Intent } from "@openmates/sdk";
import type { JSX } from "preact";
import { useQuery } from "../data/query.ts";
import { counted, inWords } from "../ui/format.ts";
import { nameOf, PRIORITY_NAMES, STATUS_NAMES, taskPath } from "../ui/vocabulary.ts";

const ACTIONS: Record<Intent["type"], string> = {
  create: "A new task",
  edit: "An edit of",
  comment: "A comment on",
  "comment-edit": "An edit of a comment on",
  trash: "Deleting",
  delete: "Erasing",
  restore: "Bringing back",
  record: "A change to the project",
  change: "A change to the project",
  device: "A new device",
  epoch: "A new key",
};

const IS_ID = /^[\da-f-]{32,}$/;

/** The words in a value. Ids mean nothing to a reader. */
function wordsIn(value: unknown): string[] {
  if (typeof value === "string") return IS_ID.test(value) ? [] : [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(wordsIn) : [];
}

function fieldLines(fields: object = {}, verb = ""): string[] {
  return Object.entries(fields).flatMap(([key, value]) => {
    if (value === undefined || (verb && value.length === 0) || key === "sortDue") return [];
    const words = key === "priority" ? PRIORITY_NAMES[value ?? 0] : key === "position" ? "" : wordsIn(value).join(", ");
    const name = inWords(`${verb}${key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`);
    return `${name}: ${words || (value === null ? "none" : "changed")}`;
  });
}

/** What it held, with all that was typed, so that it can be copied back. */
function linesOf(intent: Intent): (string | undefined)[] {
  if (intent.type === "create") return [...fieldLines(intent.card), intent.description];
  if (intent.type === "comment")
    return [intent.content.message, intent.files && `With ${counted(intent.files.length, "file")}`];
  if (intent.type === "comment-edit") return [intent.message.to];
  if (intent.type === "record")
    return [`${inWords(intent.kind)}:`, ...(intent.value ? wordsIn(intent.value) : ["deleted"])];
  if (intent.type !== "edit") return [];
  return [
    intent.status && `Status: ${STATUS_NAMES[intent.status]}`,
    intent.assignee === undefined ? undefined : `Assignee: ${intent.assignee ? "changed" : "none"}`,
    ...fieldLines(intent.set),
    ...fieldLines(intent.add, "add "),
    ...fieldLines(intent.remove, "remove "),
    intent.description?.to,
  ];
}

export function UnsentChange({ intent }: { intent: Intent }): JSX.Element {
  const id = "task" in intent && intent.type !== "create" ? intent.task : undefined;
  const { data: task, error } = useQuery("tasks.show", id ? { id } : null, { lazy: true });
  const text = linesOf(intent).filter(Boolean).join("\n");
  return (
    <div class="stack">
      <strong>
        {ACTIONS[intent.type]} {task && <a href={taskPath(task)}>{`${nameOf(task)} ${task.title}`}</a>}
        {error && !task && "a task that is gone"}
      </strong>
      {text && <pre>{text}</pre>}
    </div>
  );
}
