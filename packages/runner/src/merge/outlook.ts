import type { StoredRun } from "@openmates/automation/records/run";
import type { RunValue } from "@openmates/automation/records/run-schema";
import { runsOn } from "@openmates/automation/review/moved-branch";
import { openDependencies } from "@openmates/automation/review/queue";
import { runUnderReview } from "@openmates/automation/review/record";
import { uploadDiff } from "@openmates/automation/runs/blobs";
import { mayDecide } from "@openmates/automation/trust/roles";
import type { Project, ProjectView } from "@openmates/sdk";
import { type RunnerConfig, readConfig, repositoryOf } from "../config/config.ts";
import { findBase } from "../git/base.ts";
import { diffOf } from "../git/diff.ts";
import { conflictNames, mergeTree, replay } from "../git/merge-tree.ts";
import type { Repository } from "../git/repository.ts";
import { transitionIntents } from "../runs/transitions.ts";
import { liveLease, RUNNER_LEASE } from "../system/leases.ts";
import { type HandIn, readHandIn } from "./hand-in.ts";
import { movedTip, pushedTip } from "./moved-branch.ts";

const MOST_CONFLICTS_NAMED = 100;

type Outlook = NonNullable<RunValue["outlook"]>;

interface Reviewed extends HandIn {
  isStacked: boolean;
  /** The newest other commit of the task's that a person approved, and where that began. */
  approved: { commit: string; start: string } | undefined;
}

async function lastApproved(view: ProjectView, { runs, commit }: HandIn): Promise<Reviewed["approved"]> {
  for (const { orders, work, merge } of runs) {
    if (merge?.state === "merged") return undefined;
    for (const order of orders.toReversed())
      if (work && order.type === "merge" && order.commit !== commit && (await mayDecide(view, order.account)))
        return { commit: order.commit, start: work.start };
  }
}

async function ownRun(view: ProjectView, taskId: string): Promise<StoredRun | undefined> {
  const task = await view.task(taskId);
  const run = task && (await runUnderReview(view, task));
  return run?.computer === view.device && run.merge?.state !== "merged" ? run : undefined;
}

async function readReviewed(view: ProjectView, taskId: string): Promise<Reviewed | undefined> {
  const [task, run] = [await view.task(taskId), await ownRun(view, taskId)];
  const handIn = run && (await readHandIn(view, run));
  if (!task || !handIn) return undefined;
  const open = await openDependencies(view, task, handIn.run);
  const isStacked = handIn.work.stackedOn.some((below) => open.some(({ id }) => id === below.task));
  return { ...handIn, isStacked, approved: await lastApproved(view, handIn) };
}

async function conflictsOf(
  repository: Repository,
  { work, commit, isStacked }: Reviewed,
  tip: string,
): Promise<string[]> {
  // Work on an open dependency lands with that beneath it. Once that is closed, only its own diff does.
  const isWhole = isStacked || (await repository.contains(tip, work.start));
  const merged = await (isWhole ? mergeTree(repository, tip, commit) : replay(repository, work.start, commit, tip));
  return conflictNames(merged).slice(0, MOST_CONFLICTS_NAMED);
}

/** The approved work is first moved to where this began, so that what the base brought is not shown as a change. */
async function sinceApproval(
  { project }: RunnerConfig,
  repository: Repository,
  { run, work, commit, approved }: Reviewed,
): Promise<Outlook["sinceApproval"]> {
  if (!approved || !(await repository.tipOf(approved.commit))) return null;
  const { tree } = await replay(repository, approved.start, approved.commit, work.start);
  const diff = await uploadDiff(project, run.id, await diffOf(repository, tree, commit));
  return diff && { commit: approved.commit, diff };
}

/** Approving a run that changed nothing starts no merge that could refuse, so every device must know of new commits. */
async function noteMovedBranch(config: RunnerConfig, task: string): Promise<void> {
  const { project } = config;
  const run = await project.readLocal((view) => ownRun(view, task));
  if (!run?.work || run.commit) return;
  const runs = await project.readLocal((view) => runsOn(view, task, run.computer));
  const repository = repositoryOf(config, run);
  const branchMoved = !!((await movedTip(repository, run)) ?? (await pushedTip(repository, run, runs)));
  if (branchMoved === run.branchMoved) return;
  await project.land(async (view, newId) => {
    const now = await ownRun(view, task);
    const transition = { run: { branchMoved } };
    return now?.id === run.id && !now.commit ? transitionIntents(view, config, { run: now, transition }, newId) : [];
  });
}

/**
 * Records, for this computer's work under review, whether it still merges cleanly and what has changed since its last
 * approval. It writes only what is news.
 */
export async function updateOutlooks(config: RunnerConfig, tasks: string[], { fetch = true } = {}): Promise<void> {
  const { project } = config;
  const tips = new Map<string, string | undefined>();
  for (const id of tasks) {
    const reviewed = await project.readLocal((view) => readReviewed(view, id));
    if (!reviewed) {
      await noteMovedBranch(config, id);
      continue;
    }
    const { run, work, commit } = reviewed;
    const repository = repositoryOf(config, run);
    const key = JSON.stringify([repository.root, work.base]);
    // A base that is gone is for the merge to report.
    const find = () => findBase(repository, work.base, { fetch }).catch(() => undefined);
    if (!tips.has(key)) tips.set(key, (await repository.inTurn(find))?.tip);
    const tip = tips.get(key);
    if (!tip || !(await repository.tipOf(commit))) continue;
    const known = run.outlook?.commit === commit ? run.outlook : undefined;
    const conflicts = await conflictsOf(repository, reviewed, tip);
    const since = known?.sinceApproval ?? (await sinceApproval(config, repository, reviewed));
    if (String(conflicts) === String(known?.conflicts ?? []) && !since === !known?.sinceApproval) continue;
    const transition = { run: { outlook: { commit, conflicts, sinceApproval: since } } };
    await project.land(async (view, newId) => {
      const now = await ownRun(view, id);
      return now?.id === run.id ? transitionIntents(view, config, { run: now, transition }, newId) : [];
    });
  }
}

/** For a review on this computer. It fetches only if no runner is up to keep the base current. */
export async function updateOutlookNow(project: Project, task: string): Promise<void> {
  await updateOutlooks(await readConfig(project), [task], { fetch: !(await liveLease(project.session, RUNNER_LEASE)) });
}
