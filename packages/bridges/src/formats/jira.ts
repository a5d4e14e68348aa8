import type { Fields, Reading } from "../source/fields.ts";
import { readEstimate, readMilestone } from "../source/planning.ts";
import { type SourceComment, type SourceTask, sourceTask } from "../source/record.ts";
import { requireColumn, rowFields, type Table } from "../source/table.ts";
import { keyword, STATUS_WORDS } from "../text/words.ts";

const PEOPLE = ["assignee", "reporter", "creator", "watchers", "projectlead"];
const POINTS = ["customfieldstorypoints", "customfieldstorypointestimate", "storypoints", "storypointestimate"];
const KEY = ["issuekey", "issueid"];

/** Comments name their author by account id. Other columns give an id and its name side by side. */
function namesByAccount({ header, rows }: Table): Map<string, string> {
  const names = new Map<string, string>();
  for (const role of PEOPLE) {
    header.find(`${role}id`)?.forEach((idColumn, repeat) => {
      const nameColumn = header.find(role)?.[repeat] ?? -1;
      for (const { cells } of rows) {
        const [id, name] = [cells[idColumn]?.trim(), cells[nameColumn]?.trim()];
        if (id && name) names.set(id, name);
      }
    });
  }
  return names;
}

function readComment(cell: string, place: string, names: Map<string, string>, { dates }: Reading): SourceComment {
  const [, date = "", account = "", text = ""] = /^([^;]*);([^;]*);(.*)$/s.exec(cell) ?? [];
  const written = dates.read(date.trim(), place);
  if (!written) return { text: cell };
  return { author: names.get(account) ?? account, createdAt: dates.instant(written, place), text: text.trim() };
}

function readIssue(row: Fields, names: Map<string, string>, hasPoints: boolean, reading: Reading): SourceTask {
  const id = row.required(KEY);
  const task = sourceTask(row.place, id, row.required("summary"), id);
  task.description = row.text("description") ?? "";
  const meaning = (column: string) => STATUS_WORDS.get(keyword(row.peek(column) ?? ""));
  task.status = row.status(["status", "state"], meaning("statuscategory") ?? (row.peek("resolved") ? "done" : "todo"));
  if (task.status === "done" && meaning("resolution") === "cancelled") task.status = "cancelled";
  task.priority = row.priority("priority");
  task.labels = row.texts("labels", /\s+/);
  task.due = row.date("duedate")?.day;
  task.parent = row.text("parentkey") ?? row.text(["parent", "parentid"]) ?? row.text("customfieldepiclink");
  // A site may have both kinds of story points. Hours count only where nobody uses points, so that sums have one unit.
  for (const column of POINTS) task.estimate ??= readEstimate(row, column, reading);
  if (!hasPoints) task.estimate = readEstimate(row, "originalestimate", reading, "seconds");
  readMilestone(
    task,
    row,
    reading,
    { names: ["fixversions", "fixversion"] },
    { names: ["sprint", "customfieldsprint"] },
  );
  task.dependsOn = row.texts("inwardissuelinkblocks");
  task.blocks = row.texts("outwardissuelinkblocks");
  task.assignee = row.text("assignee");
  task.author = row.text(["reporter", "creator"]);
  row.readTimes(task, "created", "updated", "resolved");
  task.comments = row.texts("comment").map((cell) => readComment(cell, row.place, names, reading));
  task.extras = row.rest();
  return task;
}

export function read(table: Table, reading: Reading): SourceTask[] {
  requireColumn(table, ["summary"]);
  const names = namesByAccount(table);
  const rows = rowFields(table, reading);
  // A parent is named by its numeric id, which a spreadsheet may have saved as 10814.0.
  const keys = new Map(rows.map((row) => [Number(row.peek("issueid") ?? Number.NaN), row.required(KEY)]));
  keys.delete(Number.NaN);
  const hasPoints = rows.some((row) => POINTS.some((column) => row.peek(column)));
  const tasks = rows.map((row) => readIssue(row, names, hasPoints, reading));
  for (const task of tasks) task.parent &&= keys.get(Number(task.parent)) ?? task.parent;
  return tasks;
}
