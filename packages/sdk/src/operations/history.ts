import * as z from "zod/mini";
import { about, asAssignee, count, flag, optional, taskId } from "../input/fields.ts";
import type { Task } from "../model/task.ts";
import { changeTasks } from "../tasks/change-tasks.ts";
import type { History } from "../tasks/history.ts";
import { resolveTask } from "../tasks/resolve.ts";
import type { Undo } from "../tasks/undo.ts";
import { operation } from "./operation.ts";
import { CHANGES_TASK } from "./status.ts";

export const historyOperations = {
  "tasks.history": operation({
    description: "List every version of a task, with what changed and who changed it",
    access: "read",
    args: ["id"],
    input: () => ({ id: taskId(), limit: count("Only the newest so many") }),
    async run({ id, limit = Number.POSITIVE_INFINITY }, { project }): Promise<History> {
      const { historyOf } = await import("../tasks/history.ts");
      return (await project()).read(async (view) => {
        const task = await resolveTask(view, id);
        return { history: await historyOf(view, task.id, task.version - limit), complete: task.version <= limit };
      });
    },
  }),
  "tasks.restore": operation({
    description: "Make a task read as it did at an earlier version, by writing a new one",
    ...CHANGES_TASK,
    input: () => ({
      id: taskId(),
      toVersion: about(z.int().check(z.gte(1)), "The version, as history numbers it"),
      ifVersion: count("Refuse unless the task is still at this version"),
      asAssignee: asAssignee(),
    }),
    async run({ toVersion, ...input }, context): Promise<Task> {
      const { restoringEdit } = await import("../tasks/history.ts");
      let assigneeKept = false;
      const task = await changeTasks(context, { ...input, keepSubtasks: true }, async (current, view) => {
        const restoring = await restoringEdit(view, current, toVersion);
        assigneeKept = restoring.assigneeKept;
        return restoring.edit;
      });
      if (assigneeKept) context.session.notify("warning", "The assignee stays: you cannot assign the earlier one now.");
      return task as Task;
    },
  }),
  "tasks.undo": operation({
    description: "Take back your own last change, by writing a new version. Others' later edits stay",
    access: "write",
    args: ["id"],
    input: () => ({
      id: optional(z.string(), "Take back your last edit of this task. By default, your last change to any"),
      asAssignee: flag("Take back the last change of the agent whose thread this runs in"),
    }),
    run: async (input, context): Promise<Undo> => (await import("../tasks/undo.ts")).undo(input, context),
  }),
};
