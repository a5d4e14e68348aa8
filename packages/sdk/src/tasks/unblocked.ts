import { isClosed } from "@openmates/protocol";
import { isHeldUp, orderKey, type TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";

/** The open tasks that waited for one which is now closed or deleted, and wait for nothing any more. */
export async function unblockedBy(view: ProjectView, { id, derived }: TaskSummary): Promise<TaskSummary[]> {
  const { dependants } = await view.index.node(id);
  if (derived.parent) dependants.add(derived.parent);
  return (await view.index.tasks(dependants))
    .filter((task) => !isClosed(task.status) && !isHeldUp(task))
    .sort((a, b) => (orderKey(a) < orderKey(b) ? -1 : 1));
}
