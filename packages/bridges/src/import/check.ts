import {
  checkItems,
  fail,
  isClosed,
  LIMITS,
  longText,
  mergeMetadata,
  OpenMatesError,
  shortText,
  utf8,
} from "@openmates/sdk";
import { keepExtra, nameOf } from "../source/links.ts";
import { badRecord, quoted, type SourceComment, type SourceMilestone, type SourceTask } from "../source/record.ts";
import type { Warnings } from "../text/warnings.ts";
import { ancestors, checkDepth, cycleLinks, keepAsText, parentLoops, type TaskLink } from "./graph.ts";

const title = shortText("title");
const id = shortText("source id");
const label = shortText("label", LIMITS.labelCharacters);
const criterion = shortText("criterion");
const description = longText("description", { blank: true });
const comment = longText("comment", { blank: true });

const hasContent = ({ text, files }: SourceComment): boolean => text.trim() !== "" || !!files?.length;

function checkLimits(task: SourceTask): void {
  title.parse(task.title);
  if (task.id) id.parse(task.id);
  description.parse(task.description);
  for (const list of ["labels", "dependsOn", "criteria"] as const) checkItems(list, task[list].length);
  for (const text of task.labels) label.parse(text);
  for (const { text } of task.criteria) criterion.parse(text);
  for (const { text } of task.comments) comment.parse(text);
  mergeMetadata(undefined, task.own?.metadata);
  const facts = [task.extras, task.own, task.author, task.assignee, task.comments.map(({ author }) => author)];
  if (utf8(JSON.stringify(facts)).length > LIMITS.textBytes) {
    fail("LIMIT_EXCEEDED", "A task's other fields can be at most 1 MiB long together.");
  }
}

export function checkMilestones(milestones: SourceMilestone[]): void {
  for (const { name, description = "" } of milestones) {
    if (utf8(description).length > LIMITS.textBytes)
      badRecord(`the milestone ${quoted(name)}`, "A description can be at most 1 MiB long.");
  }
}

/** Other trackers let links run in a circle. Here none of those tasks would ever be ready. */
function breakCycles(byKey: Map<string, SourceTask>, warnings: Warnings): void {
  const graph = () =>
    new Map(
      Array.from(byKey, ([key, { parent, dependsOn, status }]) => [
        key,
        { parent, dependsOn, closed: isClosed(status) },
      ]),
    );
  const drop = ({ task, kind, to }: TaskLink) =>
    keepAsText(byKey.get(task) as SourceTask, kind, byKey.get(to) as SourceTask, warnings);
  parentLoops(graph()).forEach(drop);
  checkDepth(byKey, (task) => `${nameOf(task)} (${task.place})`);
  for (const task of byKey.values()) {
    // A parent waits for its subtasks, so this is the commonest cycle.
    for (const above of task.dependsOn.length > 0 ? ancestors(byKey, task.key) : []) {
      if (!task.dependsOn.includes(above) || isClosed(task.status) || isClosed(byKey.get(above)?.status ?? "todo"))
        continue;
      task.dependsOn = task.dependsOn.filter((key) => key !== above);
      keepExtra(task, "depends on its parent", above);
      warnings.add("Dependencies of an open subtask on its own open parent are kept as text", nameOf(task));
    }
  }
  cycleLinks(graph()).forEach(drop);
}

/** Holds a source to the limits and rules of a board, so that no write is refused halfway. */
export function checkTasks(tasks: SourceTask[], warnings: Warnings): void {
  breakCycles(new Map(tasks.map((task) => [task.key, task])), warnings);
  for (const task of tasks) {
    task.labels = [...new Set(task.labels)];
    if (!task.comments.every(hasContent)) {
      warnings.add("Comments with no text were left out", nameOf(task));
      task.comments = task.comments.filter(hasContent);
    }
    try {
      checkLimits(task);
    } catch (error) {
      if (!(error instanceof OpenMatesError)) throw error;
      const code = error.code === "USAGE" ? "INVALID_INPUT" : error.code;
      fail(code, `Nothing was imported. At ${task.place}: ${error.message}`);
    }
  }
}
