import type { GrantedAi } from "@openmates/protocol";
import type { Context, OneOrMany } from "../operations/operation.ts";
import type { Replica } from "../replica/replica.ts";
import type { EditIntent, Intent } from "../writes/intents.ts";
import { attribute, statusFor } from "./actor.ts";
import { grantIntents } from "./eligibility.ts";
import { presentTask, type Task } from "./present.ts";
import { resolveTasks } from "./resolve.ts";
import type { TaskSummary } from "./summary.ts";
import { hasWorkedOn } from "./workers.ts";

export type TaskEdit = Omit<EditIntent, "type" | "task" | "actor"> & {
  /** A comment that lands with the edit. */
  message?: string;
};

export interface TaskChange {
  id: string | string[];
  asAssignee?: boolean;
  ifVersion?: number;
  deliveryId?: string;
}

/** The intents for one edit, attributed to whoever makes it. */
export async function editIntents(
  view: Replica,
  task: TaskSummary,
  { message, ...edit }: TaskEdit,
  { caller, asAssignee, newId }: { caller: Context["caller"]; asAssignee?: boolean; newId(): string },
): Promise<Intent[]> {
  const finishing = edit.status === "done" || edit.action === "reject";
  // The thread that did the work cannot finish or judge it as a person.
  const isWorker = caller && finishing && (await hasWorkedOn(view, task.id, caller));
  const by = attribute(task, isWorker ? { ...caller, certain: true } : caller, { asAssignee });
  const status = edit.status && !edit.action ? await statusFor(view, task.status, edit.status, by) : edit.status;
  const note = by.note || edit.note ? { ...by.note, ...edit.note } : undefined;
  const intents: Intent[] = [{ ...edit, type: "edit", task: task.id, status, actor: by.actor, note }];
  if (message === undefined) return intents;
  return [
    { type: "comment", task: task.id, comment: newId(), actor: by.actor, content: { ...by.note, message } },
    ...intents,
  ];
}

/** Edits one task or several in one commit, and answers with them as they then stand. */
export async function changeTasks(
  context: Context,
  { id, asAssignee, ifVersion, deliveryId }: TaskChange,
  editFor: (task: TaskSummary, view: Replica) => TaskEdit | Promise<TaskEdit>,
  { queue = true, grant }: { queue?: boolean; grant?: GrantedAi } = {},
): Promise<OneOrMany<Task>> {
  return (await context.project()).write({
    queue: queue && ifVersion === undefined,
    once:
      deliveryId === undefined
        ? undefined
        : async (view) => ["edit", deliveryId, ...(await resolveTasks(view, id)).map((task) => task.id)],
    async plan(view, newId) {
      const intents = await grantIntents(view, grant);
      for (const task of await resolveTasks(view, id)) {
        const edit = { ...(await editFor(task, view)), ifVersion };
        intents.push(...(await editIntents(view, task, edit, { caller: context.caller, asAssignee, newId })));
      }
      return intents;
    },
    async result(view) {
      const tasks: Task[] = [];
      for (const task of await resolveTasks(view, id)) tasks.push(await presentTask(view, task));
      return typeof id === "string" ? (tasks[0] as Task) : tasks;
    },
  });
}
