import { fail, isClosed } from "@openmates/protocol";
import { changeTasks } from "../tasks/change-tasks.ts";
import { about, longText } from "./fields.ts";
import { operation } from "./operation.ts";
import { moveFields, moveTo } from "./status.ts";

export const reviewOperations = {
  "tasks.submit": moveTo("awaiting_approval", "Hand finished work in for a person's approval", ({ status }, name) => {
    if (isClosed(status)) fail("INVALID_STATE", `${name} is ${status}. To work on it again, reopen it first.`);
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
