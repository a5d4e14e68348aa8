import type { Status } from "@openmates/sdk";
import type { Fields, Reading } from "../source/fields.ts";
import { readEstimate, readMilestone } from "../source/planning.ts";
import { type SourceMilestone, type SourceTask, sourceTask } from "../source/record.ts";
import { requireColumn, rowFields, type Table } from "../source/table.ts";

const DAY = 86_400;
const PRIORITIES = { 0: 0, 1: 4, 2: 3, 3: 2, 4: 1 };

/** Teams name their own statuses, but the times say how far an issue came. */
function statusByTimes(row: Fields): Status {
  if (row.peek("canceled")) return "cancelled";
  if (row.peek("completed")) return "done";
  return row.peek("started") ? "in_progress" : "todo";
}

/** Linear writes the team's midnight in UTC, so the nearest one is meant. A cycle ends as its next day begins. */
function cycleDay(row: Fields, column: "cyclestart" | "cycleend"): string | undefined {
  const written = row.date(column);
  if (written?.clock === undefined) return written?.day;
  const days = Math.round(written.clock / DAY) - (column === "cycleend" ? 1 : 0);
  return new Date(Date.parse(written.day) + days * DAY * 1000).toISOString().slice(0, 10);
}

function readPlanning(task: SourceTask, row: Fields, reading: Reading): void {
  task.estimate = readEstimate(row, "estimate", reading);
  const details = (): Partial<SourceMilestone> => ({
    group: row.peek("team"),
    start: cycleDay(row, "cyclestart"),
    due: cycleDay(row, "cycleend"),
  });
  const milestone = { names: "projectmilestone", details: () => ({ group: row.peek("project") }) };
  const cycle = row.peek("cyclename")
    ? { names: "cyclename", details }
    : { names: "cyclenumber", details, split: (number: string) => [`Cycle ${Number(number) || number}`] };
  readMilestone(task, row, reading, milestone, cycle);
}

function readIssue(row: Fields, reading: Reading): SourceTask {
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
  readPlanning(task, row, reading);
  task.extras = row.rest();
  return task;
}

export function read(table: Table, reading: Reading): SourceTask[] {
  requireColumn(table, ["title"]);
  return rowFields(table, reading).map((row) => readIssue(row, reading));
}
