import { assignedAi, fail, type Intent, nameOf, type ProjectView, rowKey, type TaskSummary } from "@openmates/sdk";

/** A record for each task, which names the run that last took it. */
const KIND = "assistant";

/** The run that has the task: the last one to take it, unless the task has changed status or hands since. */
export async function holder(view: ProjectView, task: TaskSummary | undefined): Promise<unknown> {
  if (task?.status !== "in_progress" || assignedAi(task.assignee) !== "openmates") return undefined;
  const row = await view.log.row(rowKey.record(KIND, task.id));
  if (!row) return undefined;
  for await (const { at, lifecycle, change } of view.events(task.id, { reverse: true })) {
    if (at[0] <= row.at[0]) break;
    if (lifecycle || (change.type === "task.update" && change.assignee !== undefined)) return undefined;
  }
  return (await view.record(KIND, task.id))?.value.run;
}

/** Lands with the start. The record has a version, so of several runs that start at once, one gets the task. */
export async function takeHold(view: ProjectView, task: TaskSummary, run: string): Promise<Intent> {
  if (await holder(view, task)) {
    const name = nameOf(view, task);
    fail(
      "ALREADY_CLAIMED",
      `OpenMates is already working on ${name}. If that run has died, free the task: openmates tasks release ${name}`,
    );
  }
  return { type: "record", kind: KIND, id: task.id, value: { run } };
}
