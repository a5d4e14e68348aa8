import { randomBytes, toHex } from "@openmates/crypto";
import { assignedAi } from "@openmates/protocol";
import type { OneOrMany, Task } from "../model/task.ts";
import type { Context } from "../project/context.ts";
import { changeTasks, type TaskChange } from "./change-tasks.ts";

/** Moves tasks to in_progress, then has the built-in assistant work on those that are assigned to it. */
export async function startTasks(input: TaskChange & { message?: string }, context: Context): Promise<OneOrMany<Task>> {
  const { session } = context;
  // Only a person spends the assistant's budget, so that agents cannot set one another going.
  const byPerson = !context.caller && !input.asAssignee;
  const assistant = byPerson ? session.services.assistant : undefined;
  const run = toHex(randomBytes(16));
  const started = await changeTasks(context, input, async (task, view) => ({
    status: "in_progress",
    message: input.message,
    also:
      assistant && assignedAi(task.assignee) === "openmates" ? [await (await assistant()).claim(view, task, run)] : [],
  }));
  const tasks = [started].flat() as Task[];
  const failures: unknown[] = [];
  for (const [index, task] of tasks.entries()) {
    if (task.assignee_identity !== "openmates") continue;
    if (!byPerson) session.notify("info", "The assistant runs only when a person starts the task.");
    try {
      if (assistant) tasks[index] = await (await assistant()).work(context, task, run);
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0];
  return typeof input.id === "string" ? (tasks[0] as Task) : tasks;
}
