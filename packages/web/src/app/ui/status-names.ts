import type { Status } from "@openmates/protocol/vocabulary";

/** In the order of the board's columns. */
export const STATUS_NAMES: Record<Status, string> = {
  backlog: "Backlog",
  todo: "To do",
  in_progress: "In progress",
  blocked: "Blocked",
  awaiting_approval: "In review",
  failed: "Failed",
  done: "Done",
  cancelled: "Cancelled",
};

/** The SDK words a status as the command line does: "moved it to todo", "status: todo", "TASK-1 is done". */
export const withStatusName = (text: string): string =>
  text.replace(/(?<=^moved it to |\bstatus: |^\S+ is )\w+/, (status) => STATUS_NAMES[status as Status] ?? status);
