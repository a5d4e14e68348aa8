import type { StoredRun } from "@openmates/automation/records/run";
import { runsOn } from "@openmates/automation/review/moved-branch";
import { nameOf, type ProjectView } from "@openmates/sdk";
import type { Work } from "../runs/transitions.ts";

/** A run's commit, with what the log knows that bears on sending it anywhere. */
export interface HandIn {
  run: StoredRun;
  work: Work;
  commit: string;
  /** The task's runs on this computer. */
  runs: StoredRun[];
  /** The commits that it was stacked on. `isPublic` says that one still stands, and is on the remote as it is. */
  below: { name: string; commit: string; isMerged: boolean; isPublic: boolean }[];
}

export async function readHandIn(view: ProjectView, run: StoredRun): Promise<HandIn | undefined> {
  const { work, commit } = run;
  if (!work || !commit) return undefined;
  const runsHere = (task: string): Promise<StoredRun[]> => runsOn(view, task, run.computer);
  const below: HandIn["below"] = [];
  for (const stacked of work.stackedOn) {
    const [dependency, runs] = [await view.task(stacked.task), await runsHere(stacked.task)];
    // A run is kept until its work is merged, so a done task's run can be gone only after that.
    const wasCleared = dependency?.status === "done" && !runs.some((other) => other.commit === stacked.commit);
    below.push({
      name: dependency ? nameOf(view, dependency) : "a deleted task",
      commit: stacked.commit,
      isMerged: (wasCleared && !dependency.card.merge) || runs.some(({ merge }) => merge?.state === "merged"),
      isPublic: dependency?.status === "awaiting_approval" && runs[0]?.published?.head === stacked.commit,
    });
  }
  return { run, work, commit, runs: await runsHere(run.task), below };
}
