import { Fields, isObject, type Reading } from "../source/fields.ts";
import type { Item } from "../source/json.ts";
import { badRecord, keyMaker, type SourceTask, sourceTask, withSections } from "../source/record.ts";

function readTask(fields: Fields, id: string, key: string): SourceTask {
  const task = sourceTask(fields.place, key, fields.required("title"), id);
  task.description = withSections(fields.text("description") ?? "", {
    Details: fields.text("details"),
    "Test strategy": fields.text("teststrategy"),
  });
  task.status = fields.status("status");
  task.priority = fields.priority("priority");
  task.updatedAt = fields.instant("updatedat");
  task.extras = fields.rest();
  return task;
}

/** Each tag numbers its own tasks, so outside `master` an id starts with the tag's name. */
function readTag(tag: string, list: unknown[], reading: Reading): SourceTask[] {
  const prefix = tag === "master" ? "" : `${tag}/`;
  const subtaskKey = keyMaker();
  const tasks = list.flatMap((value, at) => {
    const fields = Fields.of(`${tag}, task ${at + 1}`, value, reading);
    const id = prefix + fields.required("id");
    const dependsOn = fields.texts("dependencies").map((target) => prefix + target);
    const children = fields.objects("subtasks");
    const numbers = children.map((child) => child.required("id").replace(/^.*\./, ""));
    const siblings = new Set(numbers);
    const subtasks = children.map((child, position) => {
      const own = numbers[position];
      const targets = child
        .texts("dependencies")
        .map((target) => (siblings.has(target) && target !== own ? `${id}.${target}` : prefix + target));
      child.raw(["parenttaskid", "parentid"]);
      return { ...readTask(child, `${id}.${own}`, subtaskKey(`${id}.${own}`)), parent: id, dependsOn: targets };
    });
    return [{ ...readTask(fields, id, id), dependsOn }, ...subtasks];
  });
  if (prefix) for (const task of tasks) task.labels.push(tag);
  return tasks;
}

export function read(items: Item[], reading: Reading): SourceTask[] {
  return items.flatMap(({ place, value }) => {
    if (!isObject(value)) badRecord(place, "expected Task Master's tasks.json.");
    const tags = Array.isArray(value.tasks) ? { master: value } : value;
    return Object.entries(tags).flatMap(([tag, content]) => {
      if (isObject(content) && Array.isArray(content.tasks)) return readTag(tag, content.tasks, reading);
      if (isObject(content) && "tasks" in content) badRecord(tag, '"tasks" should be a list.');
      reading.warnings.add("Keys that hold no tasks were left out", tag);
      return [];
    });
  });
}
