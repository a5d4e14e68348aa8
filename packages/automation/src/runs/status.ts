import {
  type Advice,
  assignedAi,
  bucketOf,
  idsOf,
  nameOf,
  type Project,
  type ProjectView,
  readySelection,
  suggest,
  type TaskSummary,
} from "@openmates/sdk";
import { readComputer, readComputers } from "../computer/description.ts";
import { localRunner } from "../computer/local-runner.ts";
import { type Presence, readPresence } from "../computer/presence.ts";
import { limitsOf, readSettings } from "../computer/settings.ts";
import { tokensToday } from "../computer/spending.ts";
import { lastMove, newestRun, type StoredRun, stateOf, verdictOn } from "../records/run.ts";
import { RunIndex } from "../records/run-index.ts";
import type { RunnerStatus, UnattendedTask } from "../results/computers.ts";
import { isFailure, isOpen } from "../states.ts";

const MOST_UNATTENDED = 100;

/**
 * Why a ready task is run without being sent: it was moved back to todo after a failure, or it is marked auto-claim.
 * A task whose run was stopped stays where it is until someone moves or sends it, or stopping would start it again.
 */
export async function wantsRun(
  view: ProjectView,
  task: TaskSummary,
  last: StoredRun | undefined,
): Promise<"retry" | "auto_claim" | undefined> {
  if (last) {
    const { at, lifecycle } = await lastMove(view, task.id);
    const state = await stateOf(view, last, task);
    const interrupted = state === "stopped" && (lifecycle?.from === "in_progress" || lifecycle?.from === "blocked");
    if (isOpen(state) || interrupted || at[0] <= last.createdSeq) return undefined;
    if (isFailure(state) && (lifecycle?.from === "failed" || lifecycle?.from === "backlog")) return "retry";
  }
  return task.card.autoClaim && assignedAi(task.assignee) !== "openmates" ? "auto_claim" : undefined;
}

async function whyUnattended(
  view: ProjectView,
  task: TaskSummary,
  presence: Map<string, Presence>,
): Promise<(Advice & { reason: string }) | undefined> {
  const last = await newestRun(view, task.id);
  const wanted = await wantsRun(view, task, last);
  if (last && (wanted === "retry" || isOpen(await stateOf(view, last, task)))) {
    const waitsForOwner = wanted !== "retry" && last.approval && !verdictOn(last, last.approval.hash);
    if (waitsForOwner || presence.get(last.computer)?.serving) return undefined;
    return { reason: `It waits for ${(await readComputer(view, last.computer)).name}, where no runner is up.` };
  }
  if (wanted) {
    const runners = [...presence.values()].filter(({ serving }) => serving);
    if (runners.length === 0)
      return { reason: "It is marked auto-claim, but no runner is up.", ...suggest("Start one", "runner.start") };
    return runners.every(({ holding }) => holding)
      ? { reason: `It waits for a runner. ${runners[0]?.holding}` }
      : undefined;
  }
  const [id, assigned] = [nameOf(view, task), assignedAi(task.assignee)];
  if (assigned === "openmates")
    return { reason: "The assistant waits to be started.", ...suggest("To start it", "tasks.start", { id }) };
  if (task.card.autoClaim)
    return { reason: "Its run was stopped.", ...suggest("To start another", "tasks.run", { id }) };
  if (assigned)
    return { reason: "Being assigned starts nothing.", ...suggest("Mark it auto-claim, or", "tasks.run", { id }) };
}

/** Of these ready tasks, those meant for an agent that none will take. */
async function unattended(
  project: Project,
  view: ProjectView,
  tasks: TaskSummary[],
  presence: Map<string, Presence>,
): Promise<UnattendedTask[]> {
  const found: UnattendedTask[] = [];
  for (const task of tasks) {
    const { reason, next } = (await whyUnattended(view, task, presence)) ?? {};
    const step = next ? { ...next, input: { ...next.input, project: project.name } } : null;
    const ids = idsOf(view, task);
    if (reason)
      found.push({
        task_id: task.id,
        ...ids,
        short_id: ids.short_id ?? nameOf(view, task),
        title: task.card.title,
        reason,
        next: step,
      });
    if (found.length === MOST_UNATTENDED) break;
  }
  return found;
}

export async function unattendedAmong(project: Project, ids: string[]): Promise<UnattendedTask[]> {
  const presence = await readPresence(project);
  return project.readLocal(async (view) => unattended(project, view, await view.tasks(ids), presence));
}

export async function status(project: Project): Promise<RunnerStatus> {
  const { session } = project;
  const pid = (await (await localRunner(session))?.runnerPid(session)) ?? null;
  const limits = limitsOf(await readSettings(session));
  const runner = { running: pid !== null, pid, tokens_today: await tokensToday(session), limits };
  const presence = await readPresence(project);
  return RunIndex.use(project, true, async (view, index) => {
    const open: StoredRun[] = [];
    for (const run of await index.open())
      if (isOpen(await stateOf(view, run, await view.task(run.task)))) open.push(run);
    const computers = (await readComputers(view)).map(({ id, name, ownerName, agents, folders }) => ({
      computer_id: id,
      name,
      owner: ownerName,
      online: !!presence.get(id)?.serving,
      is_this_computer: id === session.device.id,
      holding: presence.get(id)?.holding ?? null,
      last_seen: presence.get(id)?.lastSeen ?? null,
      agents,
      folders,
      open_runs: open.filter(({ computer }) => computer === id).length,
    }));
    const marked = await view.forAgents();
    const sent = await view.tasks(open.map(({ task }) => task));
    const { buckets, where } = await readySelection(view, {}, session.now());
    const meant = [...new Map([...marked, ...sent].map((task) => [task.id, task])).values()].filter(
      (task) => buckets.includes(bucketOf(task)) && where?.(task),
    );
    return { runner, computers, unattended: await unattended(project, view, meant, presence) };
  });
}
