import { Fields, type Reading } from "../source/fields.ts";
import type { Item } from "../source/json.ts";
import { readEstimate, readMilestone } from "../source/planning.ts";
import { type SourceTask, sourceTask } from "../source/record.ts";

function readTask(fields: Fields, reading: Reading): SourceTask {
  const { dates } = reading;
  const uuid = fields.required("uuid").toLowerCase();
  const task = sourceTask(fields.place, uuid, fields.required("description"), uuid);
  task.status = fields.status("status");
  task.startAt = fields.instant("wait") ?? fields.instant("scheduled");
  // A waiting task waits for its time, not for something to be unblocked.
  if (task.status === "blocked") task.status = "todo";
  if (task.status === "todo" && fields.peek("start")) task.status = "in_progress";
  task.priority = fields.priority("priority");
  task.labels = fields.texts("tags", /,/);
  task.dependsOn = fields.texts("depends", /,/).map((key) => key.toLowerCase());
  const due = fields.instant("due");
  task.due = due === undefined ? undefined : dates.dayOrInstant(due);
  // These are attributes that users define, under their usual names.
  task.estimate = readEstimate(fields, "estimate", reading);
  readMilestone(task, fields, reading, { names: "milestone" }, { names: "sprint" });
  fields.readTimes(task, "entry", "modified", "end");
  task.comments = fields.objects("annotations").map((annotation) => ({
    createdAt: annotation.instant("entry"),
    text: annotation.text("description") ?? "",
  }));
  // Taskwarrior works these two out afresh for each export. `parent` names a recurrence, and stays an extra.
  fields.raw("id");
  fields.raw("urgency");
  task.extras = fields.rest();
  return task;
}

export function read(items: Item[], reading: Reading): SourceTask[] {
  return items.map(({ place, value }) => readTask(Fields.of(place, value, reading), reading));
}
