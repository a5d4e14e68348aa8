import { UUID_PATTERN } from "@openmates/sdk";
import { criteriaFrom } from "../source/criteria.ts";
import type { Fields, Reading } from "../source/fields.ts";
import { readEstimate, readMilestone } from "../source/planning.ts";
import { keyMaker, type SourceTask, sourceTask } from "../source/record.ts";
import { requireColumn, rowFields, type Table } from "../source/table.ts";
import { COLUMNS } from "../text/words.ts";

const LIST = /[,;\n]/;

/**
 * Reads the columns that any table of tasks may have, leaving out links and extras.
 * @param split - Turns a cell that names milestones into their names.
 */
export function readCommonColumns(
  row: Fields,
  key: string,
  title: string,
  reading: Reading,
  split?: (cell: string) => string[],
): SourceTask {
  const task = sourceTask(row.place, key, title);
  task.description = row.text(COLUMNS.description) ?? "";
  task.status = row.status(COLUMNS.status);
  task.priority = row.priority(COLUMNS.priority);
  task.labels = row.texts(COLUMNS.labels, LIST);
  task.due = row.when(COLUMNS.due);
  task.startAt = row.instant(COLUMNS.start);
  task.estimate = readEstimate(row, COLUMNS.estimate, reading);
  readMilestone(task, row, reading, { names: COLUMNS.milestone, split }, { names: COLUMNS.cycle, split });
  task.criteria = criteriaFrom(row.text(COLUMNS.criteria));
  task.comments = row.texts(COLUMNS.comments).map((text) => ({ text }));
  task.assignee = row.text(COLUMNS.assignee);
  task.author = row.text(COLUMNS.author);
  row.readTimes(task, COLUMNS.created, COLUMNS.updated, COLUMNS.closed);
  return task;
}

/** A spreadsheet may save the id 12 as 12.0 or 1.2E+01. */
function plainId(text: string): string {
  const id = text.normalize("NFKC");
  return /^\d+\.0$|^\d(\.\d+)?e\+\d+$/i.test(id) ? String(Number(id)) : id;
}

export function read(table: Table, reading: Reading): SourceTask[] {
  const titleColumn = [...COLUMNS.title, "description"];
  requireColumn(table, titleColumn);
  const keyFor = keyMaker();
  const rows = rowFields(table, reading).map((row) => {
    const title = row.required(titleColumn);
    const given = row.text(COLUMNS.id);
    const id = given && plainId(given);
    const task = readCommonColumns(row, id ?? keyFor(title), title, reading);
    task.id = id;
    if (!table.header.find(COLUMNS.title)) task.description = "";
    // Our own CSV export, which must find its tasks again.
    if (table.header.find("shortid") && UUID_PATTERN.test(row.peek("taskid") ?? "")) task.uuid = row.text("taskid");
    return { row, task };
  });
  // A link names a task by its id or its title, and a title may hold commas.
  const keys = new Map([
    ...rows.map(({ task }) => [task.title, task.key] as const).reverse(),
    ...rows.map(({ task }) => [task.key, task.key] as const),
  ]);
  const keyOf = (name: string) => keys.get(name.trim()) ?? keys.get(plainId(name.trim())) ?? name.trim();
  return rows.map(({ row, task }) => {
    const links = (names: readonly string[]) =>
      row.texts(names).flatMap((cell) => (keys.has(cell) ? [cell] : cell.split(LIST)).map(keyOf).filter(Boolean));
    const parent = row.text(COLUMNS.parent);
    task.parent = parent && keyOf(parent);
    task.children = links(COLUMNS.children);
    task.dependsOn = links(COLUMNS.dependsOn);
    task.blocks = links(COLUMNS.blocks);
    task.extras = row.rest();
    return task;
  });
}
