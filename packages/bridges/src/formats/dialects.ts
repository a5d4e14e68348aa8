// What is particular to one tool's table, beyond the names of its columns.

import { type Fields, Header, isObject, type Reading, tidy } from "../source/fields.ts";
import { readEstimate } from "../source/planning.ts";
import type { SourceComment, SourceTask } from "../source/record.ts";
import type { Table } from "../source/table.ts";
import { COLUMNS, keyword } from "../text/words.ts";

export interface Dialect {
  /** Rewrites the cells before they are read. */
  prepare?(table: Table): void;
  /** Reads what the common columns do not give. */
  finish?(task: SourceTask, row: Fields, reading: Reading): void;
  /** The priority that each number stands for. */
  priorities?: Record<number, number>;
  /** A task is finished exactly if it has a date of completion. */
  dateDecides?: boolean;
  /** Subtasks follow their parent, which they name by a title that others may share. */
  parentIsAbove?: boolean;
  /** The tool lets a task have no name. */
  allowsUntitled?: boolean;
}

function rewrite({ header, rows }: Table, names: readonly string[], change: (cell: string) => string): void {
  for (const column of names.flatMap((name) => header.find(name) ?? []))
    for (const { cells } of rows) cells[column] &&= change(cells[column].trim());
}

function rename(table: Table, change: (name: string) => string): void {
  table.header = new Header(table.header.names.map(change));
}

const asana: Dialect = { dateDecides: true, parentIsAbove: true, allowsUntitled: true };

const LABEL_COLOUR = /\s?\((green|yellow|orange|red|purple|blue|sky|lime|pink|black|null)(_light|_dark)?\)(?=,|$)/g;

const trello: Dialect = {
  // A label that has only a colour goes by that.
  prepare: (table) =>
    rewrite(table, ["labels"], (cell) =>
      cell.replace(LABEL_COLOUR, (_, colour, _shade, at) => (at === 0 || cell[at - 1] === "," ? colour : "")),
    ),
};

const planner: Dialect = {
  finish(task, row) {
    // The export says how many items are ticked, but not which.
    const allDone = /^(\d+)\/\1$/.test(row.peek("completedchecklistitems") ?? "");
    for (const text of row.texts("checklistitems", /;/)) task.criteria.push({ text, done: allDone });
  },
};

/** The value of a cell that holds JSON. Any other cell is left for the extras. */
function jsonIn(row: Fields, name: string): unknown {
  try {
    return JSON.parse(row.peek(name) ?? "");
  } catch {
    return undefined;
  }
}

/** ClickUp's checklists are lists under their names, of texts or of items that say whether they are resolved. */
function checklistItems(lists: unknown): SourceTask["criteria"] {
  const items = Object.values(lists ?? {}).flatMap((list) => (isObject(list) ? list.items : list));
  return (typeof lists === "object" ? items : []).flatMap((item) => {
    const { name, resolved } = isObject(item) ? item : { name: item, resolved: false };
    return typeof name === "string" && name.trim() ? { text: tidy(name), done: resolved === true } : [];
  });
}

function clickUpComment(value: unknown, place: string, { dates }: Reading): SourceComment[] {
  if (!isObject(value) || typeof value.text !== "string") return [];
  // A date such as 3/4/2027 is in its writer's own order and zone, so it stays in the extras alone.
  const date = String(value.date);
  const written = /^\d\d?[/.-]/.test(date) ? undefined : dates.read(date, place);
  const author = typeof value.by === "string" ? value.by : undefined;
  return [{ text: tidy(value.text), author, createdAt: written && dates.instant(written, place) }];
}

const clickUp: Dialect = {
  priorities: { 1: 4, 2: 3, 3: 2, 4: 1 },
  prepare(table) {
    const title = table.header.find("taskname")?.[0];
    for (const row of table.rows)
      row.cells = row.cells.map((cell, at) => (at !== title && /^(null|NaN|\[\]|\{\})$/.test(cell) ? "" : cell));
    const lists = [COLUMNS.labels, COLUMNS.assignee, COLUMNS.children, COLUMNS.dependsOn, COLUMNS.blocks].flat();
    rewrite(table, lists, (cell) => cell.replace(/^\[(.*)\]$/s, "$1"));
    rewrite(table, ["taskcontent"], (cell) => (cell.includes("\n") ? cell : cell.replaceAll("\\n", "\n")));
  },
  finish(task, row, reading) {
    task.estimate ??= readEstimate(row, "timeestimated", reading, "milliseconds");
    task.criteria.push(...checklistItems(jsonIn(row, "checklists")));
    if (!task.comments[0]?.text.startsWith("[{")) return;
    const comments = jsonIn(row, "comments");
    if (Array.isArray(comments)) task.comments = comments.flatMap((value) => clickUpComment(value, row.place, reading));
  },
};

const gitLab: Dialect = {
  prepare(table) {
    rewrite(table, ["createdatutc", "updatedatutc", "closedatutc"], (cell) => cell.replace(/:\d\d$/, "$& UTC"));
    rename(table, (name) =>
      keyword(name) === "timeestimate" ? "Time Estimate (seconds)" : name.replace(/\s*\(UTC\)$/i, ""),
    );
  },
  finish(task, row, reading) {
    task.estimate ??= readEstimate(row, "timeestimateseconds", reading, "seconds") || undefined;
  },
};

/** A tree of work items has a title column for each depth. */
const azureTree: Dialect = {
  prepare(table) {
    const levels = [..."123456789"].flatMap((depth) => table.header.find(`title${depth}`) ?? []);
    const [top = 0] = levels;
    const above: (number | undefined)[] = [];
    for (const row of table.rows) {
      const depth = levels.findLastIndex((column) => row.cells[column]?.trim());
      if (depth < 0) continue;
      above.length = depth;
      row.parent = above.findLast(Boolean);
      above.push(row.number);
      const title = row.cells[levels[depth] as number] as string;
      row.cells[levels[depth] as number] = "";
      row.cells[top] = title;
    }
    rename(table, (name) => (keyword(name) === "title1" ? "Title" : name));
  },
};

const redmine: Dialect = { prepare: (table) => rename(table, (name) => (name === "#" ? "ID" : name)) };

/** TickTick's backups give 1 and 2 to finished tasks, archived or not. */
const TICKTICK_STATUSES = new Map(Object.entries({ 0: "todo", 1: "done", 2: "done", "-1": "cancelled" }));

const tickTick: Dialect = {
  priorities: { 0: 0, 1: 1, 3: 2, 5: 3 },
  prepare(table) {
    rewrite(table, ["status"], (cell) => TICKTICK_STATUSES.get(cell) ?? cell);
    rename(table, (name) => (keyword(name) === "content" ? "Description" : name));
  },
};

export function dialectOf({ header, rows }: Table): Dialect {
  const has: Header["find"] = (names) => header.find(names);
  if (has("taskid") && has(["sectioncolumn", "blockedbydependencies"]) && has("completedat")) return asana;
  if (has("issueid") && has(["authorusername", "createdatutc"])) return gitLab;
  if (has("title1") && !has("title")) return azureTree;
  if (has("tracker") && has("subject") && !has(COLUMNS.id)) return redmine;
  if (has("listname") && has("title") && has(["ischecklist", "isallday"])) return tickTick;
  if (has("cardname")) return trello;
  if (has("taskname") && has(["bucketname", "completedchecklistitems"])) return planner;
  const isClickUp = () =>
    has(["taskcontent", "datecreatedtext", "spacename", "taskcustomid"]) ||
    rows.some(({ cells }) => cells.includes("[]"));
  return has("taskid") && has("taskname") && isClickUp() ? clickUp : {};
}
