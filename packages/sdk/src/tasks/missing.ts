// Finds tasks that are not live, and says what became of them.

import { fail, rowKey, suggest, type TaskId } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import { aliasedInTrash, trashedTasks } from "../replica/trash-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { whereMoved } from "./moved.ts";
import { candidates, nameOf, onlyMatch } from "./resolve.ts";

/** The task in the trash that `typed` means, unless it means a live one. */
export async function findTrashed(view: ProjectView, typed: TaskId): Promise<TaskSummary | undefined> {
  const text = typed.trim().toLowerCase();
  const ids = await candidates(view, text);
  if ((await view.tasks(ids)).length > 0) return undefined;
  return onlyMatch(view, typed, await trashedTasks(view, ids.length > 0 ? ids : await aliasedInTrash(view, text)));
}

export function failAsTrashed(name: string, message = `${name} is in the trash.`): never {
  return fail("TASK_NOT_FOUND", message, suggest("To bring it back", "tasks.undelete", { id: name }));
}

/** Says why `typed` names no live task. `ids` are its candidates. */
export async function failAsMissing(view: ProjectView, typed: TaskId, [id]: string[]): Promise<never> {
  const trashed = await findTrashed(view, typed);
  if (trashed) failAsTrashed(nameOf(view, trashed));
  const row = id ? await view.log.row(rowKey.task(id)) : undefined;
  if (id && row?.deleted) {
    const name = nameOf(view, { id, number: row.number });
    const [message, advice] = (await whereMoved(view, id, name)) ?? [`${name} was deleted.`];
    fail("TASK_NOT_FOUND", message, advice);
  }
  const advice = suggest("See them with", "tasks.list", { all: true });
  return fail("TASK_NOT_FOUND", `There is no task "${typed}" in this project.`, advice);
}
