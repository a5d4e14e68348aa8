import { isActive, stateName } from "@openmates/automation/states";
import type { Run } from "@openmates/automation/types";
import type { Inbox } from "@openmates/sdk";
import type { JSX } from "preact";
import { can, request } from "../data/connection.ts";
import { canWrite, project as current } from "../data/projects.ts";
import { begin, call, useQuery } from "../data/query.ts";
import { refresh } from "../data/revision.ts";
import { showError } from "../data/toasts.ts";
import { inWords } from "../ui/format.ts";
import { type Item, workingAgent } from "../ui/vocabulary.ts";
import { RUN_POLL_MS } from "./watched.ts";

/** No change announces that the program in which OpenMates worked has died. */
const IDLE_POLL_MS = 5000;

/** A project's open runs, by default the current one's. Undefined until they are known. */
export function useOpenRuns(project?: string): Run[] | undefined {
  const input = { ...(project && { project }), open: true, all: true };
  return useQuery("runs.list", input, { every: RUN_POLL_MS, lazy: true }).data?.runs;
}

export const isAssistants = (task: Item): boolean => task.assignee_identity === "openmates";

const isWithAssistant = (task: Item): boolean => isAssistants(task) && task.status === "in_progress";

const isIdleIn = ({ items }: Inbox, task: Item): boolean =>
  items.some(({ kind, task_id }) => kind === "assistant_idle" && task_id === task.task_id);

/** Those of the tasks that an agent is at work on. */
export async function beingWorkedOn(tasks: Item[]): Promise<Item[]> {
  const inbox = tasks.some(isWithAssistant) && (await call("inbox", { all: true }).catch(() => undefined));
  return tasks.filter((task) => workingAgent(task) && !(inbox && isIdleIn(inbox, task)));
}

/** Tells which of these tasks are in progress for OpenMates, with nothing at work on them. Undefined until it knows. */
export function useIdleAssistant(tasks: Item[], project?: string): (task: Item) => boolean | undefined {
  const asks = tasks.some(isWithAssistant);
  const { data } = useQuery("inbox", asks ? { ...(project && { project }), all: true } : null, {
    lazy: true,
    every: asks ? IDLE_POLL_MS : undefined,
  });
  return (task) => isWithAssistant(task) && data && isIdleIn(data, task);
}

/** How an agent's work on a task stands. The task's status alone would say that it is at work. */
export function Progress({ task }: { task: Item }): JSX.Element | null {
  const runs = useOpenRuns();
  const isIdle = useIdleAssistant([task]);
  const run = runs?.find(({ task_id }) => task_id === task.task_id);
  // The inbox tells of idle work only on a computer, and only those who may start it.
  const isUnknown = isWithAssistant(task) && !(canWrite.value && can("assistant.show") && isIdle(task) !== undefined);
  if (!runs || isUnknown) return null;
  if (run && (run.interrupted || !isActive(run.state))) return <span class="chip warn">{inWords(stateName(run))}</span>;
  if (!run && task.quiet_since) return <span class="chip warn">Gone quiet</span>;
  return isIdle(task) ? <span class="chip warn">Not running</span> : <span class="working">Working</span>;
}

/** Has OpenMates go on with a task, if it is its own. The call lasts as long as the work, so not even undo waits for it. */
export function resumeAssistant(task: Item, project = current.value?.project_id): void {
  if (!isAssistants(task) || !can("assistant.show")) return;
  const at = { project, id: task.task_id };
  if (task.status === "todo" || task.status === "failed") void begin("tasks.start", at);
  // Taking work up again is no step of its own, and may write nothing.
  else void request("tasks.start", at).catch(showError).finally(refresh);
}
