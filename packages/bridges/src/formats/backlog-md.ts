import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { fail, isClosed } from "@openmates/sdk";
import { FAILSAFE_SCHEMA, load } from "js-yaml";
import { CHECKBOX, criteriaFrom } from "../source/criteria.ts";
import { Fields, type Reading, tidy } from "../source/fields.ts";
import { checkSize } from "../source/files.ts";
import { readEstimate, readMilestone } from "../source/planning.ts";
import {
  badRecord,
  keyMaker,
  type SourceComment,
  type SourceMilestone,
  type SourceTask,
  sourceTask,
} from "../source/record.ts";
import { decode, unreadable } from "../text/file.ts";

const FOLDERS = ["tasks", "completed", "drafts", "archive/tasks", "archive/drafts"];
const MILESTONE_FOLDERS = ["milestones", "archive/milestones"];
const FRONT_MATTER = /^--- *\n(.*?)\n--- *(?:\n|$)/s;
const COMMENTS = /(?:^## Comments\n+)?<!-- COMMENTS:BEGIN -->(.*?)<!-- COMMENTS:END -->/ms;
const COMMENT = /((?:^(?:author|created):.*\n)*)^---\n([\s\S]*?)\n---$/gm;
const CRITERIA = /^## Acceptance Criteria *\n([\s\S]*?)(?=^## |(?![\s\S]))/im;
const MARKER = /^<!-- [A-Z_:]+:(?:BEGIN|END) -->\n?/gm;

/** The Markdown files in those of `wanted` that exist, or if none does, in `otherwise`. */
function listFiles(root: string, wanted: string[], otherwise: string[] = []): string[] {
  const folders = wanted.filter((folder) => existsSync(join(root, folder)));
  return (folders.length ? folders : otherwise).flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: folders.length > 0, encoding: "utf8" })
      .filter((name) => /\.md$/i.test(name))
      .sort(new Intl.Collator("en", { numeric: true }).compare)
      .map((name) => join(folder, name)),
  );
}

function parseFrontMatter(yaml: string, place: string): unknown {
  // Backlog.md has written `assignee: @name`, which YAML does not allow.
  const valid = yaml.replace(/^(?:(?:assignee|reporter):| *-) .*$/gm, (line) =>
    line.replace(/(^ *- +|^\w+: +|^\w+: +\[ *|, *)(@[^\s,\]"']+)(?= *(?:[,\]]|$))/g, '$1"$2"'),
  );
  try {
    // Everything stays text, so that 190.10 is not 190.1.
    return load(valid, { schema: FAILSAFE_SCHEMA, maxAliases: 0 });
  } catch (error) {
    return badRecord(place, `the front matter is not valid YAML (${(error as Error).message.split("\n")[0]}).`);
  }
}

function readComments(block: string, place: string, { dates }: Reading): SourceComment[] {
  if (block.replace(COMMENT, "").trim()) return [{ text: block.trim() }];
  return Array.from(block.matchAll(COMMENT), ([, head = "", text = ""]) => {
    const written = dates.read(/^created: *(.*)/m.exec(head)?.[1] ?? "", place);
    const author = /^author: *(.+)/m.exec(head)?.[1];
    return { author, createdAt: written && dates.instant(written, place, "utc"), text: text.trim() };
  });
}

function readBody(task: SourceTask, body: string, reading: Reading): void {
  task.comments = readComments(COMMENTS.exec(body)?.[1] ?? "", task.place, reading);
  task.description = body
    .replace(COMMENTS, "")
    .replace(MARKER, "")
    .replace(CRITERIA, (_, section: string) => {
      const lines = section.split("\n");
      task.criteria = criteriaFrom(lines.filter((line) => CHECKBOX.test(line.trim())).join("\n"));
      const prose = lines.filter((line) => !CHECKBOX.test(line.trim())).join("\n");
      return prose.trim() ? `## Acceptance Criteria\n${prose}` : "";
    })
    .replace(/^\s*## Description *(\n|$)/, "")
    .trim();
}

function readMilestoneFile(fields: Fields, body: string): SourceMilestone {
  return {
    name: fields.required("title"),
    description: body
      .replace(MARKER, "")
      .replace(/^\s*## Description *(\n|$)/, "")
      .trim(),
    due: fields.date("duedate")?.day,
    closed: fields.place.startsWith("archive"),
  };
}

/** @param milestones - Their titles by their ids. A task names its milestone by either. */
function readTask(fields: Fields, milestones: Map<string, string>, reading: Reading): SourceTask {
  const id = fields.required("id");
  const task = sourceTask(fields.place, id, fields.required("title"), id);
  task.status = fields.status("status");
  const folder = fields.place.split(/[\\/]/)[0];
  if (folder === "drafts") task.status = "backlog";
  if (folder === "archive" && !isClosed(task.status)) task.status = "cancelled";
  if (folder === "drafts" || folder === "archive") fields.keep("status");
  task.priority = fields.priority("priority");
  task.labels = fields.texts("labels");
  task.due = fields.when("duedate");
  task.parent = fields.text(["parenttaskid", "parent"]);
  task.children = fields.texts("subtasks");
  task.dependsOn = fields.texts("dependencies", /,/);
  task.assignee = fields.texts("assignee").join(", ") || undefined;
  task.author = fields.text("reporter");
  fields.readTimes(task, "createddate", "updateddate", "completeddate", "utc");
  task.estimate = readEstimate(fields, "estimate", reading);
  readMilestone(task, fields, reading, { names: "milestone", split: (name) => [milestones.get(bareId(name)) ?? name] });
  task.extras = fields.rest();
  return task;
}

/** After a change of prefix, `BACK-04` is still referred to as `task-4` or `4`. */
function bareId(id: string): string {
  return id.toLowerCase().replace(/^[a-z]+-(?=\d)|\b0+(?=\d)/g, "");
}

function matchReferences(tasks: SourceTask[]): void {
  // Backlog.md gives an archived task's id out again. The task that is read first, the live one, takes the links.
  const keyFor = keyMaker();
  const exact = new Set<string>();
  const loose = new Map<string, string>();
  for (const task of tasks) {
    task.key = keyFor(task.key);
    exact.add(task.key);
    if (!loose.has(bareId(task.key)) && !/^draft/i.test(task.key)) loose.set(bareId(task.key), task.key);
  }
  const keyOf = (id: string) => (exact.has(id) ? id : (loose.get(bareId(id)) ?? id));
  for (const task of tasks) {
    task.parent &&= keyOf(task.parent);
    task.children = task.children?.map(keyOf);
    task.dependsOn = task.dependsOn.map(keyOf);
  }
}

export function read(path: string, isFolder: boolean, reading: Reading): SourceTask[] {
  const root = isFolder ? path : dirname(path);
  const attempt = <Result>(file: string, action: (file: string) => Result): Result => {
    try {
      return action(file);
    } catch (error) {
      return unreadable(file, error);
    }
  };
  const names = isFolder ? attempt(root, () => listFiles(root, FOLDERS, ["."])) : [basename(path)];
  const home = isFolder ? root : dirname(root);
  const milestoneFiles = attempt(home, () => listFiles(home, MILESTONE_FOLDERS));
  checkSize(
    [...names.map((name) => join(root, name)), ...milestoneFiles.map((name) => join(home, name))].reduce(
      (sum, file) => sum + attempt(file, () => statSync(file).size),
      0,
    ),
    path,
  );
  function readFile(folder: string, name: string): { fields: Fields; body: string } | undefined {
    const bytes = attempt(join(folder, name), (file) => readFileSync(file));
    const text = tidy(decode(bytes, name));
    const front = FRONT_MATTER.exec(text);
    if (!front) {
      if (text.startsWith("---")) badRecord(name, "the front matter is never closed with ---.");
      return undefined;
    }
    return {
      fields: Fields.of(name, parseFrontMatter(front[1] ?? "", name), reading),
      body: text.slice(front[0].length),
    };
  }
  const milestones = new Map<string, string>();
  for (const { fields, body } of milestoneFiles.flatMap((name) => readFile(home, name) ?? [])) {
    const [id, milestone] = [bareId(fields.required("id")), readMilestoneFile(fields, body)];
    if (!milestones.has(id)) milestones.set(id, milestone.name);
    if (isFolder) reading.milestones.add(milestone);
  }
  const tasks = names.flatMap((name) => {
    const file = readFile(root, name);
    if (!file) {
      reading.warnings.add("Files with no front matter are not tasks, and were left out", name);
      return [];
    }
    const task = readTask(file.fields, milestones, reading);
    readBody(task, file.body, reading);
    return [task];
  });
  if (tasks.length === 0) {
    const cause = isFolder
      ? "is a folder with no tasks of Beads, Backlog.md or Task Master. For another tracker, name the exported file, such as Notion's _all.csv"
      : "has no front matter, so it is not a Backlog.md task";
    fail("INVALID_INPUT", `${path} ${cause}.`);
  }
  matchReferences(tasks);
  return tasks;
}
