import {
  assignedAi,
  type InboxEntry,
  type InboxSource,
  presentRelated,
  type Session,
  type TaskSummary,
} from "@openmates/sdk";
import { mayDecide } from "../trust/roles.ts";

/** The built-in assistant's work that has stopped. It goes on only when a person starts it. */
export function stoppedAssistant({ services }: Session): InboxSource {
  const where = ({ assignee }: TaskSummary): boolean => assignedAi(assignee) === "openmates";
  return async (view, now, others) => {
    if (!(await mayDecide(view, view.account))) return others;
    const entries: InboxEntry[] = [];
    for (const task of await view.select({ buckets: ["in_progress", "blocked", "failed"], where })) {
      const add = (kind: string, detail: string | null = null): void => {
        if (!others.some((other) => other.task_id === task.id && other.kind === kind))
          entries.push({ kind, ...presentRelated(view, task), detail, since: task.updatedAt });
      };
      if (task.status === "blocked") add("question", task.card.blocked?.text);
      else if (task.status === "failed") add("assistant_failed", "OpenMates could not finish it.");
      else if (services.assistant && !(await (await services.assistant()).holder(view, task, now)))
        add("assistant_idle", "OpenMates is not working on it, and waits to be started.");
    }
    return [...others, ...entries];
  };
}
