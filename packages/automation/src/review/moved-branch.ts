import { type Context, fail, nameOf, type Project, type ProjectView, resolveTasks, suggest } from "@openmates/sdk";
import { type LocalWork, localRunner } from "../computer/local-runner.ts";
import { runsOf, type StoredRun } from "../records/run.ts";
import { runUnderReview } from "./record.ts";

export function movedBranchError(name: string): never {
  const message = `The branch of ${name} has commits that were not handed in, and approving it would leave them out.`;
  return fail("VERSION_CONFLICT", message, suggest("To hand them in", "tasks.submit", { id: name }));
}

/** A task's runs on one computer, the newest first. */
export async function runsOn(view: ProjectView, task: string, computer: StoredRun["computer"]): Promise<StoredRun[]> {
  const runs: StoredRun[] = [];
  for await (const run of runsOf(view, task)) if (run.computer === computer) runs.push(run);
  return runs;
}

/** What these runs last pushed to their branch, unless work was merged since. */
export function lastPublished(runs: StoredRun[]): StoredRun["published"] {
  const last = runs.find(({ published, merge }) => published || merge?.state === "merged");
  return last && last.merge?.state !== "merged" ? last.published : null;
}

/** Only the run's own computer can tell, and only until the work is merged. */
export async function localWork(project: Project, run: StoredRun | undefined): Promise<LocalWork | undefined> {
  if (!run?.work || run.computer !== project.session.device.id || run.merge?.state === "merged") return undefined;
  return (await localRunner(project.session))?.inspectWork(project, run);
}

/** Refuses an approval at once where that is possible. For one from another device, the merge refuses. */
export async function refuseMovedBranches(id: string | string[], context: Context): Promise<void> {
  const project = await context.project();
  const reviewed = await project.read(async (view) => {
    const runs: [name: string, run: StoredRun | undefined][] = [];
    for (const task of await resolveTasks(view, id)) runs.push([nameOf(view, task), await runUnderReview(view, task)]);
    return runs;
  });
  for (const [name, run] of reviewed)
    if (run?.branchMoved || (await localWork(project, run))?.branchMoved) movedBranchError(name);
}
