import { fail, isClosed } from "@openmates/protocol";
import { changeTasks } from "../tasks/change-tasks.ts";
import { nameOf } from "../tasks/resolve.ts";
import { about, longText } from "./fields.ts";
import { operation } from "./operation.ts";
import { moveFields } from "./status.ts";

export const reviewOperations = {
  "tasks.submit": operation({
    description: "Hand finished work in for a person's approval",
    access: "write",
    args: ["id"],
    envelope: "task",
    input: moveFields,
    run: (input, context) =>
      changeTasks(context, input, (task, view) => {
        if (isClosed(task.status)) {
          fail("INVALID_STATE", `${nameOf(view, task)} is ${task.status}. To work on it again, reopen it first.`);
        }
        return { status: "awaiting_approval", message: input.message };
      }),
  }),
  "tasks.approve": operation({
    description: "Accept submitted work, which finishes the task",
    access: "person",
    args: ["id"],
    envelope: "task",
    input: moveFields,
    run: (input, context) =>
      changeTasks(context, input, () => ({ action: "approve", status: "done", message: input.message }), {
        queue: false,
      }),
  }),
  "tasks.reject": operation({
    description: "Send submitted work back to in_progress, and say why",
    access: "person",
    args: ["id"],
    envelope: "task",
    input: () => ({ ...moveFields(), message: about(longText("message"), "What must change") }),
    run: (input, context) =>
      changeTasks(context, input, () => ({ action: "reject", status: "in_progress", message: input.message }), {
        queue: false,
      }),
  }),
};
