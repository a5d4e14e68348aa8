import { deviceCheck, fail, nameOf, type ProjectView, suggest, type TaskSummary } from "@openmates/sdk";
import { lastShown } from "../runs/shown.ts";
import type { Submission } from "./record.ts";

/** Refuses an approval that names no commit, if the work is not what this device last showed. */
export async function requireSeen(view: ProjectView, task: TaskSummary, submission: Submission): Promise<void> {
  const { review } = await lastShown(view, task.id);
  if (!review || review.commit === (submission.run?.commit ?? null)) return;
  const isOwn = submission.inPerson && submission.account === view.account && (await deviceCheck(view))(submission);
  if (isOwn && submission.seq > review.submission) return;
  const id = nameOf(view, task);
  const advice = suggest("Look again", "tasks.review", { id });
  fail("VERSION_CONFLICT", `The work on ${id} has changed since you read it.`, advice);
}
