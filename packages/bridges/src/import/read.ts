import { fail, localDay } from "@openmates/sdk";
import { type DateOrder, Dates } from "../source/dates.ts";
import type { Reading } from "../source/fields.ts";
import { checkSize, locate } from "../source/files.ts";
import { type Item, parseItems, recogniseJson } from "../source/json.ts";
import { resolveLinks } from "../source/links.ts";
import { Milestones } from "../source/milestones.ts";
import { FORMATS, type ImportFormat, type SourceMilestone, type SourceTask } from "../source/record.ts";
import type { Table } from "../source/table.ts";
import { readText } from "../text/file.ts";
import { Warnings } from "../text/warnings.ts";
import { checkMilestones, checkTasks } from "./check.ts";

export interface ReadOptions {
  from?: ImportFormat;
  dateOrder?: DateOrder;
  timeZone?: string;
}

export interface Source {
  format: ImportFormat;
  tasks: SourceTask[];
  milestones: SourceMilestone[];
  warnings: Warnings;
}

type Readers<Input> = Partial<
  Record<ImportFormat, () => Promise<{ read(input: Input, reading: Reading): SourceTask[] }>>
>;

const JSON_READERS: Readers<Item[]> = {
  openmates: () => import("../formats/openmates.ts"),
  beads: () => import("../formats/beads.ts"),
  taskmaster: () => import("../formats/taskmaster.ts"),
  taskwarrior: () => import("../formats/taskwarrior.ts"),
  github: () => import("../formats/github.ts"),
};

const TABLE_READERS: Readers<Table> = {
  linear: () => import("../formats/linear.ts"),
  jira: () => import("../formats/jira.ts"),
  todoist: () => import("../formats/todoist.ts"),
  notion: () => import("../formats/notion.ts"),
  csv: () => import("../formats/csv.ts"),
};

async function readWith<Input>(
  readers: Readers<Input>,
  format: ImportFormat | undefined,
  input: Input,
  reading: Reading,
) {
  const load = format && readers[format];
  if (!load) fail("INVALID_INPUT", `The file's format is not one that can be imported: ${FORMATS.join(", ")}.`);
  return { format, tasks: (await load()).read(input, reading) };
}

async function readTasks(
  given: string,
  from: ImportFormat | undefined,
  reading: Reading,
): Promise<Pick<Source, "format" | "tasks">> {
  const { path, isFolder } = await locate(given, from);
  if (isFolder || (from ? from === "backlog-md" : /\.md$/i.test(path))) {
    const { read } = await import("../formats/backlog-md.ts");
    return { format: "backlog-md", tasks: read(path, isFolder, reading) };
  }
  if (/\.xlsx?$/i.test(path))
    fail("INVALID_INPUT", `${path} is an Excel workbook. Save its tasks as "CSV UTF-8", and import that.`);
  const text = await readText(path, checkSize);
  if (!/\S/.test(text)) fail("INVALID_INPUT", `${path} is empty. Export it again.`);
  if (from ? from in JSON_READERS : /\.(jsonl?|ndjson)$/i.test(path) || /^\s*(\{|\[\s*[{\]])/.test(text)) {
    const items = parseItems(text);
    return readWith(JSON_READERS, from ?? (items.length ? recogniseJson(items) : "openmates"), items, reading);
  }
  const { parseTable, recogniseTable } = await import("../source/table.ts");
  const table = parseTable(text, reading);
  const source = await readWith(TABLE_READERS, from ?? recogniseTable(table, path), table, reading);
  (await import("../source/unread.ts")).reportUnread(table, source.tasks, reading);
  return source;
}

/** Reads a whole file or folder. Every link in the result is to a task in it, and every limit is kept. */
export async function readSource(path: string, options: ReadOptions = {}): Promise<Source> {
  const warnings = new Warnings();
  const reading = { warnings, dates: new Dates(warnings, options), milestones: new Milestones(warnings) };
  const { format, tasks } = await readTasks(path, options.from, reading);
  if (tasks.length === 0) warnings.add("The source holds no tasks");
  resolveLinks(tasks, warnings);
  const milestones = reading.milestones.finish(tasks, localDay(Date.now() / 1000));
  checkTasks(tasks, warnings);
  checkMilestones(milestones);
  return { format, tasks, milestones, warnings };
}
