import { randomBytes, toHex } from "@openmates/crypto";
import { assignedAi, fail, type Status, suggest } from "@openmates/protocol";
import { about, asAssignee, choice, longText, optional, taskIds } from "../input/fields.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { OneOrMany, Task } from "../model/task.ts";
import { BLOCK_CODES } from "../model/words.ts";
import type { Context } from "../project/context.ts";
import type { ProjectView } from "../replica/view.ts";
import { changeTasks, type TaskChange, type TaskEdit } from "../tasks/change-tasks.ts";
import { subtaskFields } from "../tasks/relations.ts";
import { nameOf } from "../tasks/resolve.ts";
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

export function suggestReopen(name: string, state: string): void {
  fail("INVALID_STATE", `${name} ${state}`, suggest("To move it to todo", "tasks.reopen", { id: name }));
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

/** Moves tasks to in_progress, then has the built-in assistant work on those that are assigned to it. */
export async function startTasks(
  input: TaskChange & { message?: string },
  context: Context,
  editFor: (task: TaskSummary, view: ProjectView) => Promise<TaskEdit> = async () => ({ status: "in_progress" }),
): Promise<OneOrMany<Task>> {
  const { session } = context;
  // Only a person spends the assistant's budget, so that agents cannot set one another going.
  const byPerson = !context.caller && !input.asAssignee;
  const assistant = byPerson ? session.services.assistant : undefined;
  const run = toHex(randomBytes(16));
  const starting = new Set<string>();
  const started = await changeTasks(context, input, async (task, view) => {
    const edit = await editFor(task, view);
    if (edit.status) starting.add(task.id);
    const runs = edit.status && assistant && assignedAi(task.assignee) === "openmates";
    return {
      ...edit,
      message: input.message,
      also: runs ? [await (await assistant()).claim(view, task, run, session.now())] : [],
    };
  });
  const tasks = [started].flat() as Task[];
  const failures: unknown[] = [];
  for (const [index, task] of tasks.entries()) {
    if (task.assignee_identity !== "openmates" || !starting.has(task.task_id)) continue;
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

export const statusOperations = {
  "tasks.start": operation({
    description: "Move tasks to in_progress, and run the built-in assistant on those that are assigned to openmates",
    ...CHANGES_TASK,
    input: moveFields,
    run: (input, context): Promise<OneOrMany<Task>> => startTasks(input, context),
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
    if (status !== "blocked" && status !== "todo") suggestReopen(name, `is ${status}, not blocked.`);
  }),
};
