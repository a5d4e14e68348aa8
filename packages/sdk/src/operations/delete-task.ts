import { fail, isClosed, retryWith } from "@openmates/protocol";
import { flag, taskIds } from "../input/fields.ts";
import type { Intent } from "../model/intents.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { RelatedTask } from "../model/task.ts";
import { deletionIntents } from "../tasks/change-tasks.ts";
import { presentEach } from "../tasks/present.ts";
import { checkChoice, selectForDeletion, subtaskFields, unblockedBy } from "../tasks/relations.ts";
import { operation } from "./operation.ts";

/** What deleting tasks did. */
export interface Deletion {
  /** The tasks that are gone. */
  deleted: RelatedTask[];
  /** Subtasks that moved up to the nearest parent that stays. */
  kept: RelatedTask[];
  /** Tasks that waited for a deleted one, and now wait for nothing. */
  unblocked: RelatedTask[];
}

function adoption(orphan: TaskSummary, going: Map<string, TaskSummary>): Intent {
  const passed = new Set([orphan.id]);
  let { parent } = orphan.derived;
  for (; parent && going.has(parent) && !passed.has(parent); parent = going.get(parent)?.derived.parent)
    passed.add(parent);
  return { type: "edit", task: orphan.id, set: { parent: parent && !passed.has(parent) ? parent : null } };
}

export const deleteTask = operation({
  description: "Delete tasks for good, with their comments and history",
  args: ["id"],
  input: () => ({
    id: taskIds(),
    confirm: flag("Required, because this cannot be undone"),
    ...subtaskFields("Delete", "Move their subtasks up a level"),
  }),
  async run({ id, confirm, ...choice }, { project, session }): Promise<Deletion> {
    if (!confirm)
      fail("USAGE", "Deleting erases a task and its comments for good.", retryWith("To go ahead", { confirm: true }));
    checkChoice(choice);
    let tasks: TaskSummary[] = [];
    let orphans: TaskSummary[] = [];
    return (await project()).write({
      async plan(view) {
        [tasks, orphans] = await selectForDeletion(view, id, choice);
        const going = new Map(tasks.map((task) => [task.id, task]));
        return [...orphans.map((orphan) => adoption(orphan, going)), ...(await deletionIntents(session, view, tasks))];
      },
      async result(view) {
        const freed = new Map<string, TaskSummary>();
        for (const task of tasks.filter(({ status }) => !isClosed(status)))
          for (const other of await unblockedBy(view, task)) freed.set(other.id, other);
        return {
          deleted: presentEach(view, tasks),
          kept: presentEach(view, orphans),
          unblocked: presentEach(view, [...freed.values()]),
        };
      },
    });
  },
});
