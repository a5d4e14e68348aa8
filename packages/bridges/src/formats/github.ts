import { Fields, isObject, type Reading } from "../source/fields.ts";
import type { Item } from "../source/json.ts";
import { readMilestone } from "../source/planning.ts";
import { type SourceMilestone, type SourceTask, sourceTask } from "../source/record.ts";
import { keyword, STATUS_WORDS } from "../text/words.ts";

const ISSUE_URL = /([^/]+\/[^/]+)\/(?:issues|pull)\/(\d+)$/;
/** What UTF-8 letters and dashes look like after a pass through a DOS code page. */
const GARBLED = /├[\u00a0-\u00ff\u2550-\u256c]|ÔÇ|ΓÇ/;

function nameOf(value: unknown): string | undefined {
  const name = isObject(value) ? (value.login ?? value.name ?? value.title) : value;
  return typeof name === "string" && name ? name.normalize("NFC") : undefined;
}

/** `gh` leaves out whether a milestone is closed, and the REST API gives it. */
function milestoneOf(fields: Fields): SourceMilestone {
  const state = fields.text("state");
  const due = fields.instant("dueon", "utc");
  return {
    name: fields.text("title") ?? "",
    description: fields.text("description"),
    due: due === undefined ? undefined : new Date(due * 1000).toISOString().slice(0, 10),
    closed: state === undefined ? undefined : keyword(state) === "closed",
    closedAt: fields.instant("closedat"),
  };
}

function readIssue(issue: Fields, reading: Reading): SourceTask {
  const { warnings, milestones } = reading;
  const [, repository = "", numberInUrl] = ISSUE_URL.exec(issue.peek(["htmlurl", "url"]) ?? "") ?? [];
  const id = `#${issue.text("number") ?? numberInUrl ?? issue.required("number")}`;
  const task = sourceTask(issue.place, id, issue.required("title"), id);
  task.description = issue.text("body") ?? "";
  task.status = issue.status("state", issue.raw("closed") === true ? "done" : "todo");
  const reason = STATUS_WORDS.get(keyword(issue.peek("statereason") ?? ""));
  if (task.status === "done" && reason === "cancelled") task.status = reason;
  task.labels = issue.items("labels").flatMap((label) => nameOf(label) ?? []);
  const assignees = issue.items("assignees").flatMap((person) => nameOf(person) ?? []);
  task.assignee = assignees.join(", ") || undefined;
  task.author = nameOf(issue.raw(["author", "user"]));
  issue.readTimes(task, "createdat", "updatedat", "closedat");
  // The REST API gives only a count here.
  if (typeof issue.raw("comments") === "number") issue.keep("comments");
  else {
    task.comments = issue.objects("comments").map((comment) => ({
      author: nameOf(comment.raw("author")),
      createdAt: comment.instant("createdat"),
      text: comment.text("body") ?? "",
    }));
  }
  const milestone = issue.raw("milestone");
  if (isObject(milestone)) {
    task.milestone = milestones.add(milestoneOf(Fields.of(`${issue.place}, milestone`, milestone, reading)));
    if (!task.milestone) issue.keep("milestone");
  } else readMilestone(task, issue, reading, { names: "milestone" });
  task.extras = issue.rest();
  if (repository) task.extras.repository = repository;
  if (GARBLED.test(task.title + task.description)) {
    warnings.add("Text looks garbled by PowerShell, and is kept as it is. Export again from cmd or bash to mend", id);
  }
  return task;
}

export function read(items: Item[], reading: Reading): SourceTask[] {
  const tasks = items.map(({ place, value }) => readIssue(Fields.of(place, value, reading), reading));
  if (new Set(tasks.map((task) => task.extras.repository)).size > 1) {
    for (const task of tasks) task.id = task.key = `${task.extras.repository ?? ""}${task.key}`;
  }
  return tasks;
}
