import { isActive, stateName } from "@openmates/automation/states";
import type { Run } from "@openmates/automation/types";
import type { JSX } from "preact";
import { act, useQuery } from "../data/query.ts";
import { inWords } from "../ui/format.ts";
import type { Item } from "../ui/vocabulary.ts";
import { RUN_POLL_MS } from "./watched.ts";

/** A project's open runs, by default the current one's. Undefined until they are known. */
export function useOpenRuns(project?: string): Run[] | undefined {
  const input = { ...(project && { project }), open: true, all: true };
  return useQuery("runs.list", input, { every: RUN_POLL_MS, lazy: true }).data?.runs;
}

export const isAssistants = (task: Item): boolean => task.assignee_identity === "openmates";

/** Tells which of these tasks are in progress for OpenMates, with nothing at work on them. */
export function useIdleAssistant(tasks: Item[], project?: string): (task: Item) => boolean {
  const asks = tasks.some((task) => isAssistants(task) && task.status === "in_progress");
  const { data } = useQuery("inbox", asks ? { ...(project && { project }), all: true } : null, { lazy: true });
  return (task) => !!data?.items.some(({ kind, task_id }) => kind === "assistant_idle" && task_id === task.task_id);
}

/** How an agent's work on a task stands. The task's status alone would say that it is at work. */
export function Progress({ task }: { task: Item }): JSX.Element | null {
  const runs = useOpenRuns();
  const isIdle = useIdleAssistant([task]);
  const run = runs?.find(({ task_id }) => task_id === task.task_id);
  if (!runs) return null;
  if (run && (run.interrupted || !isActive(run.state))) return <span class="chip warn">{inWords(stateName(run))}</span>;
  return isIdle(task) ? <span class="chip warn">Not started</span> : <span class="working">Working</span>;
}

/** Has OpenMates go on with a task, if it is its own. The call lasts as long as the work, so nothing waits for it. */
export function resumeAssistant(task: Item): void {
  if (isAssistants(task)) void act("tasks.start", { id: task.task_id });
}
