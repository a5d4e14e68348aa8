import type { Status } from "@openmates/sdk";
import type { Fields, Reading } from "../source/fields.ts";
import { type SourceTask, sourceTask } from "../source/record.ts";
import { requireColumn, rowFields, type Table } from "../source/table.ts";

const PRIORITIES = { 0: 0, 1: 4, 2: 3, 3: 2, 4: 1 };

/** Teams name their own statuses, but the times say how far an issue came. */
function statusByTimes(row: Fields): Status {
  if (row.peek("canceled")) return "cancelled";
  if (row.peek("completed")) return "done";
  return row.peek("started") ? "in_progress" : "todo";
}

function readIssue(row: Fields): SourceTask {
  const id = row.required("id");
  const task = sourceTask(row.place, id, row.required("title"), id);
  task.description = row.text("description") ?? "";
  task.status = row.status("status", statusByTimes(row));
  task.priority = row.priority("priority", PRIORITIES);
  task.labels = row.texts("labels", /,/);
  task.due = row.date("duedate")?.day;
  task.parent = row.text("parentissue");
  task.dependsOn = row.texts("blockedby", /,/);
  task.assignee = row.text("assignee");
  task.author = row.text("creator");
  row.readTimes(task, "created", "updated", "completed");
  task.closedAt ??= row.instant("canceled");
  task.extras = row.rest();
  return task;
}

export function read(table: Table, reading: Reading): SourceTask[] {
  requireColumn(table, ["title"]);
  return rowFields(table, reading).map(readIssue);
}
