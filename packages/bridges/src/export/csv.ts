import { stringify } from "csv-stringify/sync";
import { checklist, dueText, type ExportedTask, FURTHER_FIELDS, isoTime, nameIn, plainText } from "./collect.ts";

/** A spreadsheet skips spaces and control characters before it looks for a formula. */
const FORMULA = /^(?=[\t\r]|[\s\p{Cc}]*[=+\-@＝＋－＠])/u;

const COLUMNS: Record<string, (task: ExportedTask) => string | null | undefined> = {
  short_id: (task) => nameIn(task),
  title: (task) => task.title,
  status: (task) => task.status,
  priority: (task) => task.priority_level,
  labels: (task) => task.labels.join(", "),
  assignee: (task) => task.assignee_name ?? task.imported?.assignee,
  due: dueText,
  start_at: (task) => (task.start_at === null ? "" : isoTime(task.start_at)),
  parent: (task) => task.parent_id && nameIn(task, task.parent_id),
  depends_on: (task) => task.depends_on.map((id) => nameIn(task, id)).join(", "),
  description: (task) => task.description,
  criteria: (task) => checklist(task).join("\n"),
  blocked_reason: (task) => task.blocked_reason,
  source_id: (task) => task.imported?.id,
  created_at: (task) => isoTime(task.imported?.created_at ?? task.created_at),
  updated_at: (task) => isoTime(task.updated_at),
  task_id: (task) => task.task_id,
  ...Object.fromEntries(FURTHER_FIELDS.map((field) => [field.name, (task: ExportedTask) => plainText(task, field)])),
  milestone: (task) => task.milestone,
};

/** Every cell is quoted, so that a spreadsheet which splits at semicolons finds no formula after one. */
const STYLE = { quoted: true, record_delimiter: "windows" };

export async function* toCsv(batches: AsyncIterable<ExportedTask[]>): AsyncGenerator<string> {
  yield stringify([Object.keys(COLUMNS)], { ...STYLE, bom: true });
  for await (const tasks of batches) {
    const rows = tasks.map((task) => Object.values(COLUMNS).map((cell) => (cell(task) ?? "").replace(FORMULA, "'")));
    yield stringify(rows, STYLE);
  }
}
