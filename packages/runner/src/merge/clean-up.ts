import { newestRun } from "@openmates/automation/records/run";
import type { Project } from "@openmates/sdk";
import { readConfig, repositoryOf } from "../config/config.ts";
import { findBase } from "../git/base.ts";
import { RemoteBranch } from "../git/remote-branch.ts";
import type { Repository } from "../git/repository.ts";
import { Worktree } from "../git/worktree.ts";
import type { HandIn } from "./hand-in.ts";

/** Removes merged work's worktree and, with `deleteBranch`, its branches. Returns a sentence on whatever had to stay. */
export async function cleanUp(
  repository: Repository,
  { work, commit, runs }: Pick<HandIn, "work" | "commit" | "runs">,
  deleteBranch: boolean | undefined,
): Promise<string> {
  const worktree = new Worktree(repository, work.name);
  const kept = await repository.inTurn(() => worktree.remove(commit));
  if (kept) return ` The worktree ${worktree.name} stays, because ${kept}.`;
  const { remote } = await findBase(repository, work.base, { fetch: false });
  const remoteBranch = remote ? new RemoteBranch(worktree, remote, runs) : undefined;
  await remoteBranch?.deleteCloudBranch();
  if (!deleteBranch) return "";
  await remoteBranch?.delete();
  const stays = await repository.inTurn(() => worktree.deleteBranch(commit));
  return stays ? ` The branch ${worktree.branch} stays, because ${stays}.` : "";
}

/** A run that changed nothing has nothing to merge, so its worktree goes once its task is done. */
export async function tidyUnchanged(project: Project, taskId: string): Promise<void> {
  const run = await project.readLocal(async (view) =>
    (await view.task(taskId))?.status === "done" ? newestRun(view, taskId) : undefined,
  );
  if (!run?.work || run.commit || run.state !== "succeeded" || run.computer !== project.session.device.id) return;
  const config = await readConfig(project);
  const unchanged = { work: run.work, commit: run.work.start, runs: [] };
  await cleanUp(repositoryOf(config, run), unchanged, config.settings.deleteBranch);
}
