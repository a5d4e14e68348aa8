import { stringify } from "csv-stringify/sync";
import { checklist, dueText, type ExportedTask, isoTime, namer } from "./collect.ts";

/** A spreadsheet skips spaces and control characters before it looks for a formula. */
const FORMULA = /^(?=[\t\r]|[\s\p{Cc}]*[=+\-@＝＋－＠])/u;

export function toCsv(tasks: ExportedTask[]): string {
  const name = namer(tasks);
  const columns: Record<string, (task: ExportedTask) => string | null | undefined> = {
    short_id: (task) => name(task.task_id),
    title: (task) => task.title,
    status: (task) => task.status,
    priority: (task) => task.priority_level,
    labels: (task) => task.labels.join(", "),
    assignee: (task) => task.assignee_name ?? task.imported?.assignee,
    due: dueText,
    start_at: (task) => (task.start_at === null ? "" : isoTime(task.start_at)),
    parent: (task) => task.parent_id && name(task.parent_id),
    depends_on: (task) => task.depends_on.map(name).join(", "),
    description: (task) => task.description,
    criteria: (task) => checklist(task).join("\n"),
    blocked_reason: (task) => task.blocked_reason,
    source_id: (task) => task.imported?.id,
    created_at: (task) => isoTime(task.imported?.created_at ?? task.created_at),
    updated_at: (task) => isoTime(task.updated_at),
    task_id: (task) => task.task_id,
  };
  const rows = tasks.map((task) => Object.values(columns).map((cell) => (cell(task) ?? "").replace(FORMULA, "'")));
  // Every cell is quoted, so that a spreadsheet which splits at semicolons finds no formula after one.
  return stringify([Object.keys(columns), ...rows], { bom: true, quoted: true, record_delimiter: "windows" });
}
