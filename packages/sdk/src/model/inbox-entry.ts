import type { Status, TaskId } from "@openmates/protocol";

/** One thing that waits for a person. A source may add fields of its own. */
export interface InboxEntry {
  /** What waits. Runs and removed devices add further kinds. */
  kind:
    | ("review" | "question" | "rejected" | "overdue" | "quiet_claim" | "reminder")
    | ("assigned" | "mention" | "comment" | "changed" | "unblocked")
    | (string & {});
  /** The task's UUID, if it is about one. */
  task_id: TaskId | null;
  /** The task's short id, such as `TASK-12`. */
  short_id: string | null;
  /** The same with the project's key, such as `WEB-12`, if it has one. Show it in place of `short_id`. */
  display_id?: string;
  /** The task's title, or else what it is about. */
  title: string;
  /** The task's status. */
  status: Status | null;
  /** The question or comment, what changed, or why the work was sent back. */
  detail: string | null;
  /** Since when it has waited, in Unix seconds. */
  since: number;
  /** Who did it, for news of what others have done. */
  by?: string;
  /** How many unread acts of this kind it stands for. */
  count?: number;
  /** A review that was asked of someone else. */
  for_others?: boolean;
}
