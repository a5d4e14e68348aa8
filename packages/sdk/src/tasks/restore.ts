import { fail, sameAssignee } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { isAssignable } from "./assignable.ts";
import type { TaskEdit } from "./change-tasks.ts";
import { nameOf } from "./resolve.ts";
import { type TaskState, versionsOf } from "./versions.ts";

/** The rest of a card ties the task to things outside it, such as a thread or a pull request, which do not go back. */
const RESTORED = [
  "title",
  "labels",
  "priority",
  "due",
  "startAt",
  "autoClaim",
  "parent",
  "dependsOn",
  "discoveredFrom",
  "criteria",
  "position",
  "blocked",
] as const;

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
  const edit: TaskEdit = {
    set: Object.fromEntries(RESTORED.map((field) => [field, card[field] ?? null])),
    status: then.status ?? undefined,
    assignee: assigneeKept ? undefined : assignee,
    description: { from: (await view.current(task.id, "body")).content?.description ?? "", to: description },
    note: { origin: "restore" },
  };
  return { edit, assigneeKept };
}
