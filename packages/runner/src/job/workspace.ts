import { runsOf, type StoredRun } from "@openmates/automation/records/run";
import { fail, type ProjectView, type TaskSummary } from "@openmates/sdk";
import { repositoryOf } from "../config/config.ts";
import { type Base, followBase } from "../git/base.ts";
import { isSparse } from "../git/changes.ts";
import { hasSetUpList, noteSetUp } from "../git/left-out.ts";
import { submodulePaths, updateSubmodules } from "../git/submodules.ts";
import { Worktree } from "../git/worktree.ts";
import { stackedStart, stackFor } from "../runs/stack.ts";
import type { Work } from "../runs/transitions.ts";
import { catchUp } from "./conflicts.ts";
import type { Job } from "./job.ts";
import { runnerComment } from "./runner-comment.ts";

/** Any member can write a card's branch name, and it becomes a path, so it must have this form. */
const IDENTIFIER = /^[A-Za-z0-9]{1,20}-[0-9a-f]{1,15}$/;

const LOST = "The branch with the earlier work is not on this computer, so the work begins again.";

/** A task's worktree, made ready for a job. */
export interface Workspace {
  worktree: Worktree;
  work: Work;
  baseTip: string;
  /** Null if no remote has the base. */
  remote: string | null;
  /** What the agent must be told about the state of the worktree. */
  notes: string[];
}

async function history(view: ProjectView, job: Job, task: TaskSummary) {
  const earlier: StoredRun[] = [];
  let merged: StoredRun | undefined;
  for await (const run of runsOf(view, task.id)) {
    if (run.merge?.state === "merged") {
      merged = run;
      break;
    }
    if (run.computer === job.run.computer && run.folder === job.run.folder && run.work) earlier.push(run);
  }
  return { earlier, merged: merged?.commit, stackedOn: (await stackFor(view, task)) ?? [] };
}

async function setUp(job: Job, command: string, { path, repository }: Worktree): Promise<void> {
  job.beginStep(`Setting up: ${command}`);
  const { ok, tail } = await job.runUnconfined(command, path, repository.env);
  if (!ok) fail("INVALID_STATE", `The set-up command failed:\n\n${tail.slice(-2000)}`);
}

/** Why the work may not start from the code that its people expect. */
function baseProblems({ branch, remote, stale, goneFrom }: Base, before = branch): string[] {
  return [
    stale !== undefined &&
      `${branch} could not be fetched from ${remote}, so the work may start from old code.\n${stale}`,
    goneFrom && `${goneFrom} no longer has ${branch}, so the work starts from this computer's copy, which may be old.`,
    before !== branch && `The branch ${before} is gone, so the work is now for ${branch}.`,
  ].flatMap((problem) => problem || []);
}

/** The task is told once for each run. What git or a remote said follows the first line, and goes only to the log. */
async function warn(job: Job, problems: string[]): Promise<void> {
  if (problems.length === 0) return;
  job.print(`${problems.join("\n")}\n`);
  const message = problems.map((problem) => problem.split("\n")[0]).join("\n");
  if (!job.run.work)
    await job.write({ run: {}, task: { also: [runnerComment(job.run, message)] }, notice: ["warning", message] });
}

async function layoutNotes(worktree: Worktree): Promise<string[]> {
  const submodules = await submodulePaths(worktree);
  return [
    submodules.length > 0 && `Changes inside these submodules cannot be handed in: ${JSON.stringify(submodules)}`,
    (await isSparse(worktree)) && "This is a sparse checkout, so git tracks files that are not in the folder.",
  ].flatMap((note) => note || []);
}

/** Makes the task's worktree, or takes it up as an earlier run left it. */
export async function prepareWorkspace(job: Job, task: TaskSummary): Promise<Workspace> {
  const { run, runtime } = job;
  const { setup } = runtime.settings;
  const repository = repositoryOf(runtime, run);
  const { earlier, merged, stackedOn } = await runtime.project.readLocal((view) => history(view, job, task));
  const before = earlier[0]?.work;
  const name = task.card.branch?.match(IDENTIFIER)?.[0] ?? job.shortId;
  // One after the other, since both may write git's config.
  const { base, worktree } = await repository.inTurn(async () => ({
    base: await followBase(repository, before?.base, runtime.settings.base),
    worktree: before ? new Worktree(repository, before.name) : await Worktree.forTask(repository, name, task.id),
  }));
  const resumes = before && (await worktree.tip());
  const work: Work = resumes
    ? { ...before, base: base.branch }
    : {
        name: worktree.name,
        base: base.branch,
        start: await stackedStart(repository, base.tip, stackedOn),
        stackedOn,
        included: [],
        fixtures: [],
      };

  if (!(await worktree.isReady())) {
    await repository.inTurn(() => worktree.add(base.tip));
    await updateSubmodules(worktree, base.tip);
    if (setup) await setUp(job, setup, worktree);
    await noteSetUp(worktree);
    const reset = await repository.inTurn(() => worktree.enter(work.start));
    if (reset.length > 0) job.print(`Set-up's changes to tracked files are undone: ${reset.join(", ")}\n`);
  }
  if (setup && !(await hasSetUpList(worktree)))
    await worktree.learnSetUp(base.tip, (scratch) => setUp(job, setup, scratch));
  // A branch that outlived its runs may have begun before the base's tip.
  const branch = `refs/heads/${worktree.branch}`;
  const fork = resumes ? work.start : await repository.git(["merge-base", work.start, branch]);
  const isLeftOver = fork !== work.start;
  if (isLeftOver) {
    // What was merged is no longer the task's own work, though after a squash the base does not have its commit.
    work.start = merged && (await repository.contains(branch, merged)) ? merged : fork;
    work.stackedOn = [];
  }

  if (run.agent === "cursor_cloud") await repository.inTurn(() => worktree.setMark("remote", base.remote ?? ""));

  const handedIn = resumes ? earlier.find(({ commit }) => commit) : undefined;
  const catchesUp = handedIn || isLeftOver || (resumes && !run.work);
  const notes = catchesUp ? await catchUp(job, worktree, work, base, { handedIn, stackedOn }) : [];
  // A thread that believes its work is there would hand in nothing, and approving that would finish the task.
  const isLost = !!before && !resumes && (!!run.work || run.continues !== null);
  if (isLost) {
    notes.push("The earlier work on this task is not in this folder any more. Do all of it again.");
    await job.write({ run: { handedIn: null }, task: { also: [runnerComment(run, LOST)] }, notice: ["warning", LOST] });
  }
  await warn(job, [...baseProblems(base, before?.base), ...(await updateSubmodules(worktree, base.tip))]);
  notes.push(...(await layoutNotes(worktree)));
  return { worktree, work, baseTip: base.tip, remote: base.remote, notes };
}
