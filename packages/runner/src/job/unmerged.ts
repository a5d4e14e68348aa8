// A task whose worktree holds work is not done until that lands, whether or not a run has handed it in.

import type { StoredRun } from "@openmates/automation/records/run";
import { holdsUnsavedWork } from "../git/staging.ts";
import { changeRun, failing, type Transition } from "../runs/transitions.ts";
import type { Job } from "./job.ts";
import { runnerComment } from "./runner-comment.ts";
import type { Workspace } from "./workspace.ts";

/** Marks the task of a job that ends with no hand-in, if its worktree has changes or cannot be read. */
export async function markUnmerged(job: Job, { worktree, work }: Workspace): Promise<void> {
  const { runtime, run } = job;
  const task = await runtime.project.readLocal((view) => view.task(run.task));
  if (!task || task.card.merge || !(await holdsUnsavedWork(worktree, work.start).catch(() => true))) return;
  const note = `It was finished during a run, whose work is not merged. That stays on the branch ${worktree.branch}.`;
  await job.untilReached(() =>
    changeRun(runtime, run.id, ({ status }) => ({
      run: {},
      task: status === "done" ? { also: [runnerComment(run, note)] } : { set: { merge: "unmerged" } },
    })),
  );
}

/** Nobody has looked at a lost run's worktree, so it is taken to hold work. */
export function losing({ work }: StoredRun, cause: string): Transition {
  const lost = failing("lost", cause);
  return work ? { ...lost, task: { ...lost.task, set: { merge: "unmerged" } } } : lost;
}
