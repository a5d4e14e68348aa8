import { UUID_PATTERN } from "@openmates/sdk";
import { criteriaFrom } from "../source/criteria.ts";
import type { Fields, Reading } from "../source/fields.ts";
import { plainId, TaskNames } from "../source/names.ts";
import { readEstimate, readMilestone } from "../source/planning.ts";
import { readProgress } from "../source/progress.ts";
import { keyMaker, type SourceTask, sourceTask } from "../source/record.ts";
import { requireColumn, rowFields, type Table } from "../source/table.ts";
import { COLUMNS } from "../text/words.ts";
import { type Dialect, dialectOf } from "./dialects.ts";

const LIST = /[,;\n]/;
/** A link may also name a task by one of these. */
const OTHER_NAMES = ["url", "cardurl", "tasklink", "taskcustomid"];

/** Whether a column that need not hold a date does. */
function holdsDate(row: Fields, names: readonly string[], { dates }: Reading): boolean {
  const text = row.peek(names);
  return text !== undefined && !!dates.read(text, row.place);
}

/**
 * Reads the columns that any table of tasks may have, leaving out links and extras.
 * `split` turns a cell that names milestones into their names.
 */
export function readCommonColumns(
  row: Fields,
  task: SourceTask,
  reading: Reading,
  { split, priorities, dateDecides }: Dialect & { split?(cell: string): string[] },
): void {
  task.description = row.text(COLUMNS.description) ?? "";
  task.priority = row.priority(COLUMNS.priority, priorities);
  task.labels = row.texts(COLUMNS.labels, LIST);
  task.due = row.when(COLUMNS.due) ?? (holdsDate(row, COLUMNS.end, reading) ? row.when(COLUMNS.end) : undefined);
  task.startAt =
    row.instant(COLUMNS.start) ?? (holdsDate(row, COLUMNS.begin, reading) ? row.instant(COLUMNS.begin) : undefined);
  task.estimate = readEstimate(row, COLUMNS.estimate, reading);
  readMilestone(task, row, reading, { names: COLUMNS.milestone, split }, { names: COLUMNS.cycle, split });
  task.criteria = criteriaFrom(row.text(COLUMNS.criteria));
  task.comments = row.texts(COLUMNS.comments).map((text) => ({ text }));
  task.assignee = row.text(COLUMNS.assignee);
  task.author = row.text(COLUMNS.author);
  row.readTimes(task, COLUMNS.created, COLUMNS.updated, COLUMNS.closed);
  readProgress(task, row, reading, dateDecides);
}

export function read(table: Table, reading: Reading): SourceTask[] {
  const titleColumn = [...COLUMNS.title, "description"];
  const dialect = dialectOf(table);
  dialect.prepare?.(table);
  requireColumn(table, titleColumn);
  const keyFor = keyMaker();
  const rows = rowFields(table, reading).map((row) => {
    const isUntitled = dialect.allowsUntitled && !row.text(titleColumn);
    if (isUntitled) reading.warnings.add('Rows with no title became "Untitled"', row.place);
    const title = isUntitled ? "Untitled" : row.required(titleColumn);
    const given = row.text(COLUMNS.id);
    const id = given && plainId(given);
    const task = sourceTask(row.place, id ?? keyFor(title), title, id);
    readCommonColumns(row, task, reading, dialect);
    dialect.finish?.(task, row, reading);
    if (!table.header.find(COLUMNS.title)) task.description = "";
    // Our own CSV export, which must find its tasks again.
    if (table.header.find("shortid") && UUID_PATTERN.test(row.peek("taskid") ?? "")) task.uuid = row.text("taskid");
    return { row, task, otherNames: OTHER_NAMES.flatMap((name) => row.peek(name) ?? []) };
  });
  const names = new TaskNames(rows, reading.warnings);
  const [byRow, latest] = [new Map<number | undefined, string>(), new Map<string | undefined, string>()];
  const columnsOf = (all: readonly string[]) => all.filter((name) => table.header.find(name));
  const linkColumns = [COLUMNS.children, COLUMNS.dependsOn, COLUMNS.blocks].map(columnsOf);
  return rows.map(({ row, task }, at) => {
    [task.children, task.dependsOn = [], task.blocks] = linkColumns.map((columns) =>
      columns.flatMap((name) => row.texts(name)).flatMap((cell) => names.several(task, cell)),
    );
    const parent = row.text(COLUMNS.parent);
    const above = dialect.parentIsAbove && parent && names.isShared(parent) ? latest.get(parent) : undefined;
    task.parent = byRow.get(table.rows[at]?.parent) ?? above ?? (parent && names.one(task, parent));
    byRow.set(table.rows[at]?.number, task.key);
    latest.set(task.title, task.key);
    task.extras = { ...row.rest(), ...task.extras };
    return task;
  });
}
