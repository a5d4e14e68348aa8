import { fail, retryWith, suggest } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, asAssignee, flag, optional, taskId, taskIds } from "../input/fields.ts";
import type { Task } from "../model/task.ts";
import type { Move } from "../move/move-tasks.ts";
import { changeTasks } from "../tasks/change-tasks.ts";
import { nameOf, resolveTask } from "../tasks/resolve.ts";
import type { Tree } from "../tasks/tree.ts";
import { operation } from "./operation.ts";
import { CHANGES_TASK } from "./status.ts";

export const arrangeOperations = {
  "tasks.tree": operation({
    description: "Show tasks with their subtasks, and the progress under each",
    access: "read",
    args: ["id"],
    input: () => ({
      id: optional(z.string(), "Only this task and what is under it"),
      all: flag("Include trees in which everything is done or cancelled"),
    }),
    async run(input, { project }): Promise<Tree> {
      const { treeOf } = await import("../tasks/tree.ts");
      return (await project()).read((view) => treeOf(view, input));
    },
  }),
  "tasks.reorder": operation({
    description: "Put a task before or after another with the same parent",
    ...CHANGES_TASK,
    input: () => ({
      id: taskId(),
      before: optional(z.string(), "The task to put it before"),
      after: optional(z.string(), "The task to put it after"),
      asAssignee: asAssignee(),
    }),
    async run({ before, after, ...input }, context): Promise<Task> {
      if ((before === undefined) === (after === undefined))
        fail(
          "USAGE",
          "Give one task to put it before or after.",
          before ? undefined : retryWith("To say which", { before: null }),
        );
      const { positionBeside } = await import("../tasks/position.ts");
      let outranked = false;
      const moved = await changeTasks(context, input, async (task, view) => {
        const anchor = await resolveTask(view, (before ?? after) as string);
        const [name, other] = [nameOf(view, task), nameOf(view, anchor)];
        if (anchor.id === task.id) fail("USAGE", `${name} cannot be put beside itself.`);
        if (anchor.derived.parent !== task.derived.parent) {
          fail(
            "INVALID_STATE",
            `${name} and ${other} have different parents.`,
            suggest("First", "tasks.edit", { id: name, parent: null }),
          );
        }
        outranked = anchor.card.priority !== task.card.priority || anchor.card.due !== task.card.due;
        return { set: { position: await positionBeside(view, anchor, before === undefined ? "after" : "before") } };
      });
      if (outranked) {
        context.session.notify(
          "info",
          "The two differ in priority or due date, which list and ready sort by first.",
          suggest("The new order shows in", "tasks.tree", { project: (await context.project()).name }),
        );
      }
      return moved as Task;
    },
  }),
  "tasks.move": operation({
    description: "Move tasks to another project, with their subtasks, comments and files",
    access: "person",
    args: ["id"],
    input: () => ({
      id: taskIds(),
      to: about(z.string(), "The project to move them to"),
      cutDependencies: flag("Go ahead though open tasks that stay behind wait for them, or they for those"),
    }),
    run: async (input, context): Promise<Move> => (await import("../move/move-tasks.ts")).moveTasks(input, context),
  }),
};
