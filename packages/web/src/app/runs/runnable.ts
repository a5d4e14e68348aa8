import { isClosed } from "@openmates/protocol/vocabulary";
import type { Task } from "@openmates/sdk";

/** Finished work must be reopened, and work in review sent back, before it gets another run. */
export const isRunnable = ({ status }: Pick<Task, "status">): boolean =>
  !isClosed(status) && status !== "awaiting_approval";
