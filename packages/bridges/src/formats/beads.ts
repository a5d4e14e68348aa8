import { criteriaFrom } from "../source/criteria.ts";
import { Fields, type Reading } from "../source/fields.ts";
import type { Item } from "../source/json.ts";
import { keepExtra, setParent } from "../source/links.ts";
import { readEstimate } from "../source/planning.ts";
import { type SourceTask, sourceTask, withSections } from "../source/record.ts";
import { keyword } from "../text/words.ts";

const PRIORITIES = { 0: 4, 1: 3, 2: 2, 3: 1, 4: 1 };

function readIssue(issue: Fields, reading: Reading): SourceTask {
  const id = issue.required("id");
  const task = sourceTask(issue.place, id, issue.required("title"), id);
  task.description = withSections(issue.text("description") ?? "", {
    Design: issue.text("design"),
    Notes: issue.text("notes"),
  });
  task.criteria = criteriaFrom(issue.text("acceptancecriteria"));
  task.status = issue.status("status");
  task.priority = issue.priority("priority", PRIORITIES);
  // Two of Beads' levels are our "low".
  if (task.priority === 1) issue.keep("priority");
  task.labels = issue.texts("labels");
  task.due = issue.when("dueat");
  task.startAt = issue.instant("deferuntil");
  task.estimate = readEstimate(issue, "estimatedminutes", reading, "minutes");
  task.assignee = issue.text("assignee");
  task.author = issue.text("createdby");
  issue.readTimes(task, "createdat", "updatedat", "closedat");
  task.comments = issue.objects("comments").map((comment) => ({
    author: comment.text("author"),
    createdAt: comment.instant("createdat"),
    text: comment.text("text") ?? "",
  }));
  const links = issue.objects("dependencies");
  task.extras = issue.rest();
  for (const link of links) {
    const target = link.required(["dependsonid", "id"]);
    const type = link.text(["type", "dependencytype"]) ?? "blocks";
    const kind = keyword(type);
    if (kind === "blocks") task.dependsOn.push(target);
    else if (kind === "parentchild" || kind === "parent") setParent(task, target, reading.warnings);
    else if (kind === "discoveredfrom" && !task.discoveredFrom) task.discoveredFrom = target;
    else keepExtra(task, "links", `${type} ${target}`);
  }
  return task;
}

export function read(items: Item[], reading: Reading): SourceTask[] {
  return items.map(({ place, value }) => readIssue(Fields.of(place, value, reading), reading));
}
