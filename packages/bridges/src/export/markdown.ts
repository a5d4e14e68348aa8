import { displayLike } from "@openmates/sdk";
import { dueText, type ExportedTask, FURTHER_FIELDS, isoTime, nameIn, plainText } from "./collect.ts";

const CONTROL = /[^\P{Cc}\n\t]/gu;

/** Text for one line, in which nothing is markup. */
function inline(text: string): string {
  return text
    .replace(/\s+/g, " ")
    .replace(CONTROL, "\ufffd")
    .replace(/[\\`*_[\]<>&#|~!]/g, "\\$&");
}

/** Long text goes in a fence, so that its own headings, HTML and images stay text. */
function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}markdown\n${text.replace(/\r\n?/g, "\n").replace(CONTROL, "\ufffd")}\n${fence}`;
}

function section(task: ExportedTask): string[] {
  const name = (id: string): string => displayLike(task, nameIn(task, id));
  const facts = Object.entries({
    Status: task.status.replace("_", " "),
    Priority: task.priority > 0 && task.priority_level,
    Assignee: task.assignee_name ?? task.imported?.assignee,
    Labels: task.labels.join(", "),
    Due: dueText(task),
    Starts: task.start_at !== null && isoTime(task.start_at),
    Milestone: task.milestone,
    Parent: task.parent_id && name(task.parent_id),
    "Depends on": task.depends_on.map(name).join(", "),
    Blocked: task.blocked_reason,
    "Pull request": task.pull_request_url,
    ...Object.fromEntries(FURTHER_FIELDS.map((field) => [field.heading, plainText(task, field)])),
    "Source id": task.imported?.id,
  });
  const comments = task.activity.flatMap(({ message, imported, ...entry }) => {
    const [author, time] = imported
      ? [imported.author, imported.created_at]
      : [entry.actor_display_name, entry.created_at];
    const by = [
      author && inline(author),
      time && isoTime(time),
      imported && "imported",
      entry.edited_at && "edited",
    ].filter(Boolean);
    return message === null ? [] : [`Comment (${by.join(", ")}):`, fenced(message)];
  });
  return [
    `## ${name(task.task_id)} ${inline(task.title)}`,
    facts.flatMap(([label, value]) => (value ? `- ${label}: ${inline(value)}` : [])).join("\n"),
    task.description ? fenced(task.description) : "",
    task.criteria.length > 0 ? "Acceptance criteria:" : "",
    task.criteria.map(({ text, done }) => `- [${done ? "x" : " "}] ${inline(text)}`).join("\n"),
    ...comments,
  ];
}

export async function* toMarkdown(project: string, batches: AsyncIterable<ExportedTask[]>): AsyncGenerator<string> {
  yield `# ${inline(project)}\n`;
  for await (const tasks of batches) yield `\n${tasks.flatMap(section).filter(Boolean).join("\n\n")}\n`;
}
