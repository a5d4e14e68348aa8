import { fail, type Status, suggest } from "@openmates/protocol";
import { about, asAssignee, choice, longText, optional, taskIds } from "../input/fields.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { OneOrMany, Task } from "../model/task.ts";
import { BLOCK_CODES } from "../model/words.ts";
import { changeTasks, type TaskEdit } from "../tasks/change-tasks.ts";
import { nameOf } from "../tasks/resolve.ts";
import { startTasks } from "../tasks/start.ts";
import { subtaskFields } from "../tasks/subtasks.ts";
import { operation } from "./operation.ts";

/** What the operations that change a task by its id have in common. */
export const CHANGES_TASK = { access: "write", args: ["id"], envelope: "task" } as const;

export function moveFields() {
  return {
    id: taskIds(),
    message: optional(longText("message"), "A comment to add with the change"),
    asAssignee: asAssignee(),
  };
}

/** @param check - Throws if the task may not go there. It may return more to change with the status. */
export function moveTo(
  status: Status,
  description: string,
  check?: (task: TaskSummary, name: string) => TaskEdit | undefined,
) {
  return operation({
    description,
    ...CHANGES_TASK,
    input: moveFields,
    run: (input, context): Promise<OneOrMany<Task>> =>
      changeTasks(context, input, (task, view) => ({
        ...check?.(task, nameOf(view, task)),
        status,
        message: input.message,
      })),
  });
}

function closeAs(status: Status, verb: string, description: string) {
  return operation({
    description,
    ...CHANGES_TASK,
    input: () => ({ ...moveFields(), ...subtaskFields(verb, "Leave their open subtasks open") }),
    run: (input, context): Promise<OneOrMany<Task>> =>
      changeTasks(context, { withSubtasks: false, ...input }, () => ({ status, message: input.message })),
  });
}

export const statusOperations = {
  "tasks.start": operation({
    description: "Move tasks to in_progress, and run the built-in assistant on those that are assigned to openmates",
    ...CHANGES_TASK,
    input: moveFields,
    run: startTasks,
  }),
  "tasks.done": closeAs("done", "Finish", "Finish tasks. An AI's work goes to awaiting_approval"),
  "tasks.cancel": closeAs("cancelled", "Cancel", "Cancel tasks"),
  "tasks.reopen": moveTo("todo", "Move tasks back to todo"),
  "tasks.skip": moveTo("backlog", "Put tasks in the backlog"),
  "tasks.block": operation({
    description: "Mark tasks as blocked, and say why",
    ...CHANGES_TASK,
    input: () => ({
      ...moveFields(),
      reasonText: about(longText("reason"), "What it waits for"),
      reasonCode: optional(choice("reason code", BLOCK_CODES), "The kind of reason"),
    }),
    run: ({ reasonText: text, reasonCode: code = "other", message, ...input }, context): Promise<OneOrMany<Task>> =>
      changeTasks(context, input, () => ({ status: "blocked", set: { blocked: { code, text } }, message })),
  }),
  "tasks.unblock": moveTo("todo", "Move blocked tasks back to todo", ({ status }, name) => {
    if (status !== "blocked" && status !== "todo")
      fail(
        "INVALID_STATE",
        `${name} is ${status}, not blocked.`,
        suggest("To move it to todo", "tasks.reopen", { id: name }),
      );
  }),
};
