import type { Fields, Reading } from "../source/fields.ts";
import { readEstimate } from "../source/planning.ts";
import { statusNamed } from "../source/progress.ts";
import { badRecord, keyMaker, quoted, type SourceTask, sourceTask, type When } from "../source/record.ts";
import { requireColumn, rowFields, type Table } from "../source/table.ts";
import { keyword } from "../text/words.ts";

const PRIORITIES = { 1: 4, 2: 3, 3: 2, 4: 0 };
const LABEL = /(?:^|\s)@(\S+)/g;

function person(text: string | undefined): string | undefined {
  return text?.replace(/ ?\(\d+\)$/, "");
}

/** Dates are free text. One with no year, or a repeat rule, names no single day. */
function readDate(row: Fields, column: string, { dates, warnings }: Reading): When | undefined {
  const [text, language, zone] = [row.text(column), row.text(`${column}lang`), row.text("timezone")];
  if (text === undefined) return undefined;
  const written = dates.read(text, row.place, /^[a-z]{2}$/.test(language ?? "") ? language : undefined);
  if (written) return written.clock === undefined ? written.day : dates.instant(written, row.place, zone);
  for (const name of [column, `${column}lang`, "timezone"]) row.keep(name);
  warnings.add("Dates that repeat or have no year are kept as text, and set no due date", quoted(text));
  return undefined;
}

function readTask(row: Fields, reading: Reading): SourceTask {
  const content = row.required("content");
  const task = sourceTask(row.place, "", content.replace(LABEL, "").replace(/^\* /, "").trim() || content);
  task.labels = Array.from(content.matchAll(LABEL), ([, label]) => label as string);
  task.description = row.text("description") ?? "";
  task.priority = row.priority("priority", PRIORITIES);
  const deadline = readDate(row, "deadline", reading);
  task.due = deadline ?? readDate(row, "date", reading);
  if (keyword(row.peek("durationunit") ?? "") === "minute")
    task.estimate = readEstimate(row, "duration", reading, "minutes");
  task.author = person(row.text("author"));
  task.assignee = person(row.text("responsible"));
  task.extras = { ...row.rest(), ...(content.startsWith("* ") && { uncompletable: true }) };
  return task;
}

export function read(table: Table, reading: Reading): SourceTask[] {
  requireColumn(table, ["content"]);
  const tasks: SourceTask[] = [];
  const keyFor = keyMaker();
  let section: string | undefined;
  /** The last task and the tasks above it, outermost first. */
  let path: { indent: number; task: SourceTask }[] = [];
  for (const row of rowFields(table, reading)) {
    if (!row.peek("type") && !row.peek("content")) continue;
    const type = keyword(row.required("type"));
    const last = path.at(-1)?.task;
    if (type === "task") {
      const indent = Number(row.text("indent")?.normalize("NFKC") ?? 1);
      if (!Number.isInteger(indent) || indent < 1) badRecord(row.place, "INDENT should be a whole number from 1.");
      const task = readTask(row, reading);
      while ((path.at(-1)?.indent ?? 0) >= indent) path.pop();
      const parent = path.at(-1)?.task;
      task.parent = parent?.key;
      task.key = keyFor(parent ? `${parent.title}\n${task.title}` : task.title);
      if (section) task.extras.section = section;
      // In a project that is laid out as a board, sections are its columns.
      task.status = statusNamed(section) ?? "todo";
      path.push({ indent, task });
      tasks.push(task);
    } else if (type === "section") {
      section = row.text("content");
      path = [];
    } else if (type === "note" && last) {
      const written = reading.dates.read(row.text("date") ?? "", row.place);
      const createdAt = written && reading.dates.instant(written, row.place, row.text("timezone"));
      last.comments.push({ author: person(row.text("author")), createdAt, text: row.text("content") ?? "" });
    } else if (["note", "projectnote", "meta"].includes(type)) {
      reading.warnings.add(
        "Rows that belong to no task were left out",
        `${row.place} ${quoted(row.text("content") ?? "")}`,
      );
    } else badRecord(row.place, `TYPE is ${quoted(type)}, but should be task, section or note.`);
  }
  return tasks;
}
