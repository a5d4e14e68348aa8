import {
  assignedAi,
  type InboxEntry,
  type InboxSource,
  type ProjectView,
  presentRelated,
  type Session,
  type TaskSummary,
} from "@openmates/sdk";
import { mayDecide } from "../trust/roles.ts";

const isAssistants = ({ assignee }: TaskSummary): boolean => assignedAi(assignee) === "openmates";

/** Adds what the assistant has asked and where it has failed, among `tasks`, and which of them are idle. */
export async function assistantEntries(
  view: ProjectView,
  others: InboxEntry[],
  tasks: TaskSummary[],
  isIdle?: (task: TaskSummary) => Promise<boolean>,
): Promise<InboxEntry[]> {
  if (!(await mayDecide(view, view.account))) return others;
  const entries: InboxEntry[] = [];
  for (const task of tasks.filter(isAssistants)) {
    const add = (kind: string, detail: string | null = null): void => {
      if (!others.some((other) => other.task_id === task.id && other.kind === kind))
        entries.push({ kind, ...presentRelated(view, task), detail, since: task.updatedAt });
    };
    if (task.status === "blocked") add("question", task.card.blocked?.text);
    else if (task.status === "failed") add("assistant_failed", "OpenMates could not finish it.");
    else if (await isIdle?.(task)) add("assistant_idle", "OpenMates is not working on it, and waits to be started.");
  }
  return [...others, ...entries];
}

/** The built-in assistant's work that has stopped. It goes on only when a person starts it. */
export function stoppedAssistant({ services }: Session): InboxSource {
  return async (view, now, others) => {
    const tasks = await view.select({ buckets: ["in_progress", "blocked", "failed"], where: isAssistants });
    const isIdle = async (task: TaskSummary): Promise<boolean> =>
      !!services.assistant && !(await (await services.assistant()).holder(view, task, now));
    return assistantEntries(view, others, tasks, isIdle);
  };
}
