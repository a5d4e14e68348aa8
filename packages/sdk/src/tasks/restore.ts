import { fail, sameAssignee } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import { cardFields } from "../model/task-fields.ts";
import type { ProjectView } from "../replica/view.ts";
import { isAssignable } from "./assignable.ts";
import type { TaskEdit } from "./change-tasks.ts";
import { nameOf } from "./resolve.ts";
import { type TaskState, versionsOf } from "./versions.ts";

/** The edit that makes a task read as it did at `version`. */
export async function restoringEdit(
  view: ProjectView,
  task: TaskSummary,
  version: number,
): Promise<{ edit: TaskEdit; assigneeKept: boolean }> {
  const then: TaskState | undefined = (await versionsOf(view, task.id, version).next()).value?.after;
  if (!then) fail("NOT_FOUND", `${nameOf(view, task)} has no version ${version}. Its newest is ${task.version}.`);
  if (then.card.title === undefined) fail("INVALID_STATE", `Version ${version} cannot be read. Choose another.`);
  const { card, assignee, description } = then;
  const assigneeKept = !sameAssignee(assignee, task.assignee) && !(await isAssignable(view, assignee));
  const restored = cardFields.filter(([, { revert }]) => revert === "restore");
  const edit: TaskEdit = {
    set: Object.fromEntries(restored.map(([key]) => [key, card[key] ?? null])),
    status: then.status ?? undefined,
    assignee: assigneeKept ? undefined : assignee,
    description: { from: await view.description(task.id), to: description },
    note: { origin: "restore" },
  };
  return { edit, assigneeKept };
}
