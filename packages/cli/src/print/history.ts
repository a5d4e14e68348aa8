import { TIME_FIELDS } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import type { OutputOf } from "../core/command.ts";
import { line, localTime } from "../terminal/text.ts";
import { taskLine } from "./tasks.ts";

type Entry = OutputOf<"tasks.history">["history"][number];

const VERBS: Record<Entry["action"], string> = {
  create: "created it",
  edit: "changed it",
  claim: "claimed it",
  approve: "approved it",
  reject: "sent it back",
  restore: "restored an earlier version",
  undo: "undid a change",
  delete: "put it in the trash",
  undelete: "brought it back from the trash",
};

function valueText(field: string, value: unknown): string {
  if (value === null) return "none";
  if (typeof value === "number" && TIME_FIELDS.includes(field)) return localTime(value);
  if (typeof value !== "object") return line(String(value));
  if (Array.isArray(value)) return value.map((item) => valueText(field, item)).join(", ");
  const { code, text, provider, id } = value as Record<string, unknown>;
  if (field === "blocked_reason") return line(`${text ?? ""} (${code})`);
  return line(field === "external_chat" ? `${provider}:${id}` : JSON.stringify(value));
}

function linesOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.map(({ text, done }) => `[${done ? "x" : " "}] ${text}`);
  return value === null ? [] : String(value).split(/\r?\n/);
}

/** The lines that only one side has. If there are none, the lines moved, and both sides are shown whole. */
function lineChanges(before: string[], after: string[], { out }: Cli): string[] {
  const [had, has] = [new Set(before), new Set(after)];
  const [removed, added] = [before.filter((text) => !has.has(text)), after.filter((text) => !had.has(text))];
  const moved = removed.length + added.length === 0;
  return [
    ...(moved ? before : removed).map((text) => `      ${out.paint("red", `- ${line(text)}`)}`),
    ...(moved ? after : added).map((text) => `      ${out.paint("green", `+ ${line(text)}`)}`),
  ];
}

function changeLines(changes: Entry["changes"], cli: Cli, isNew = false): string[] {
  return changes.flatMap(({ field, old, new: now }) => {
    const label = `    ${line(field)}:`;
    if (field === "metadata") return `${label} ${isNew ? "set" : "changed"}`;
    if (field === "description" || field === "criteria")
      return [label, ...lineChanges(linesOf(old), linesOf(now), cli)];
    return `${label} ${isNew ? "" : `${valueText(field, old)} → `}${valueText(field, now)}`;
  });
}

export function historyText({ history }: OutputOf<"tasks.history">, cli: Cli): string {
  const { out } = cli;
  return history
    .flatMap((entry) => {
      const { actor_identity: ai, account_name: account, thread_id: thread } = entry;
      const aside = [ai && `for ${account}`, thread && `thread ${thread}`].filter(Boolean).join(", ");
      const heading = [
        out.paint("cyan", `v${entry.version}`),
        out.paint("dim", localTime(entry.created_at)),
        out.paint("bold", line(aside ? `${entry.actor_display_name} (${aside})` : entry.actor_display_name)),
        VERBS[entry.action],
        entry.origin && !["restore", "agent"].includes(entry.origin) && `(${line(entry.origin)})`,
        entry.unreadable && "(cannot be read)",
        entry.pending && "(queued)",
      ];
      return [heading.filter(Boolean).join("  "), ...changeLines(entry.changes, cli, entry.action === "create")];
    })
    .join("\n");
}

const MOST_UNDONE_SHOWN = 50;

export function undoText({ tasks, warnings = [] }: OutputOf<"tasks.undo">, cli: Cli): string {
  const more = tasks.length - MOST_UNDONE_SHOWN;
  return tasks
    .slice(0, MOST_UNDONE_SHOWN)
    .flatMap(({ undo, ...task }) => [
      (undo.undeleted ? "Brought back " : "") + taskLine(task, cli) + (task.pending ? "  (queued)" : ""),
      ...changeLines(undo.changes, cli),
      ...(undo.kept.length > 0 ? [`    Later edits stand in: ${line(undo.kept.join(", "))}`] : []),
    ])
    .concat(more > 0 ? [`And ${more.toLocaleString("en")} more.`] : [], warnings.map(line))
    .join("\n");
}
