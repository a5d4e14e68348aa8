import {
  assignedAi,
  fail,
  type Intent,
  lazy,
  nameOf,
  type ProjectView,
  RecordType,
  suggest,
  type TaskSummary,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { requireAssistant } from "./settings.ts";

/** Names the run of the assistant that last took a task, under the task's id. */
export const holdRecord = new RecordType({
  kind: "assistant",
  schema: lazy(() => z.object({ run: z.string() })),
  believedFrom: "writers",
  goesWithTask: false,
});

/** The run that has the task: the last one to take it, unless the task's status or assignee has changed since. */
export async function holder(view: ProjectView, task: TaskSummary | undefined): Promise<string | undefined> {
  if (task?.status !== "in_progress" || assignedAi(task.assignee) !== "openmates") return undefined;
  const hold = await holdRecord.read(view, task.id);
  if (!hold) return undefined;
  for await (const { at, lifecycle, change } of view.events(task.id, { reverse: true })) {
    if (at[0] <= hold.seq) break;
    if (lifecycle || (change.type === "task.update" && change.assignee !== undefined)) return undefined;
  }
  return hold.value.run;
}

/** The intent lands with the start. The record has a version, so of several runs that start at once, one gets the task. */
export async function takeHold(view: ProjectView, task: TaskSummary, run: string): Promise<Intent> {
  await requireAssistant(view.deviceData);
  if (await holder(view, task)) {
    const id = nameOf(view, task);
    const advice = suggest("If that run has died, free the task", "tasks.release", { id });
    fail("ALREADY_CLAIMED", `OpenMates is already working on ${id}.`, advice);
  }
  return holdRecord.put(task.id, { run });
}
