import {
  assignedAi,
  fail,
  type Intent,
  lazy,
  nameOf,
  type Project,
  type ProjectView,
  RecordType,
  suggest,
  type TaskSummary,
} from "@openmates/sdk";
import * as z from "zod/mini";
import { isAlive, markOf } from "../system/process-mark.ts";
import { requireAssistant } from "./settings.ts";

/** Other devices cannot see the process, so it writes its hold again this often. */
const RENEW_SECONDS = 120;
/** Several missed renewals, and room for clocks that differ. */
const LAPSE_SECONDS = 3 * RENEW_SECONDS;

/** Names the run of the assistant that last took a task, under the task's id. */
export const holdRecord = new RecordType({
  kind: "assistant",
  schema: lazy(() =>
    z.object({
      run: z.string(),
      process: z.optional(z.object({ device: z.string(), pid: z.number(), started: z.string() })),
    }),
  ),
  believedFrom: "writers",
  goesWithTask: false,
});

type Hold = Awaited<ReturnType<typeof holdRecord.read>>;

/** The hold of the last run to take the task, unless the task's status or assignee has changed since. */
async function holdOn(view: ProjectView, task: TaskSummary | undefined): Promise<Hold> {
  if (task?.status !== "in_progress" || assignedAi(task.assignee) !== "openmates") return undefined;
  const hold = await holdRecord.read(view, task.id);
  if (!hold) return undefined;
  for await (const { at, lifecycle, change } of view.events(task.id, { reverse: true })) {
    if (at[0] <= hold.seq) break;
    if (lifecycle || (change.type === "task.update" && change.assignee !== undefined)) return undefined;
  }
  return hold;
}

/** The run that has the task, unless its process has died. */
export async function holder(view: ProjectView, task: TaskSummary, now: number): Promise<string | undefined> {
  const hold = await holdOn(view, task);
  if (!hold) return undefined;
  const { run, process } = hold.value;
  const lives = process?.device === view.device ? isAlive(process) : now - hold.time < LAPSE_SECONDS;
  return lives ? run : undefined;
}

/** False once the assistant has handed the task on, or a person has moved, reassigned or deleted it. */
export async function isHeldBy(view: ProjectView, id: string, run: string): Promise<boolean> {
  return (await holdOn(view, await view.task(id)))?.value.run === run;
}

function putHold({ device }: ProjectView, id: string, run: string): Intent {
  const mark = markOf(process.pid);
  // Some systems tell nothing of a process. There this device goes by the time too.
  return holdRecord.put(id, { run, ...(isAlive(mark) && { process: { device, ...mark } }) });
}

/** Renews a run's hold, until the function that this returns is called. */
export function keepHold(project: Project, id: string, run: string): () => void {
  // One that fails leaves the work alone, and the next may land.
  const renew = () =>
    project.land(async (view) => ((await isHeldBy(view, id, run)) ? [putHold(view, id, run)] : [])).catch(() => {});
  const timer = setInterval(renew, RENEW_SECONDS * 1000);
  return () => clearInterval(timer);
}

/** The intent lands with the start. The record has a version, so of several runs that start at once, one gets the task. */
export async function takeHold(view: ProjectView, task: TaskSummary, run: string, now: number): Promise<Intent> {
  await requireAssistant(view.deviceData);
  if (await holder(view, task, now)) {
    const id = nameOf(view, task);
    const advice = suggest("To stop that run, free the task", "tasks.release", { id });
    fail("ALREADY_CLAIMED", `OpenMates is already working on ${id}.`, advice);
  }
  return putHold(view, task.id, run);
}
