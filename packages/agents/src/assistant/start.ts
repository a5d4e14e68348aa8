import {
  assignedAi,
  changeTasks,
  type OneOrMany,
  operation,
  randomBytes,
  type Task,
  taskOperations,
  toHex,
} from "@openmates/sdk";
import { takeHold } from "./hold.ts";
import { readSettings } from "./settings.ts";

export const start = operation({
  ...taskOperations["tasks.start"],
  description: "Move tasks to in_progress, and run the built-in assistant on those that are assigned to openmates",
  async run(input, context): Promise<OneOrMany<Task>> {
    // Only a person spends the assistant's budget, so agents cannot set one another going.
    const byPerson = !context.caller && !input.asAssignee;
    const settings = byPerson ? await readSettings(context.session) : undefined;
    const run = toHex(randomBytes(16));
    const started = await changeTasks(context, input, async (task, view) => {
      const runs = byPerson && assignedAi(task.assignee) === "openmates";
      return { status: "in_progress", message: input.message, also: runs ? [await takeHold(view, task, run)] : [] };
    });
    const tasks: Task[] = [];
    const failures: unknown[] = [];
    for (const task of [started].flat() as Task[]) {
      const isOwn = task.assignee_identity === "openmates";
      if (isOwn && !byPerson) context.session.notify("info", "The assistant runs only when a person starts the task.");
      try {
        tasks.push(isOwn && settings ? await (await import("./work.ts")).work(context, task, run) : task);
      } catch (error) {
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
    return typeof input.id === "string" ? (tasks[0] as Task) : tasks;
  },
});
