import { randomUUID } from "node:crypto";
import type { StoredRun } from "@openmates/automation/records/run";
import type { Intent } from "@openmates/sdk";

/** A comment that no agent wrote. It may quote a program's output, so it is not the user's own words either. */
export function runnerComment(run: StoredRun, message: string): Intent {
  const content = { message, origin: "runner", thread: run.id };
  return { type: "comment", task: run.task, comment: randomUUID(), content };
}
