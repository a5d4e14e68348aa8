import {
  type InboxEntry,
  type InboxSource,
  type Project,
  type ProjectView,
  presentRelated,
  type TaskSummary,
} from "@openmates/sdk";
import { readComputer } from "../computer/description.ts";
import { type Presences, readPresence } from "../computer/presence.ts";
import { isInterrupted, isUnderWay } from "../records/interruption.ts";
import { runIds, type StoredRun, stateOf } from "../records/run.ts";
import { RunIndex } from "../records/run-index.ts";
import type { RunState } from "../states.ts";

/** The runs under way that this account sent, or whose computer it owns. */
async function ownRuns(view: ProjectView): Promise<{ run: StoredRun; task: TaskSummary; state: RunState }[]> {
  const found = [];
  for (const run of await (await RunIndex.read(view)).open()) {
    const task = [run.owner, run.sender].includes(view.account) ? await view.task(run.task) : undefined;
    const state = task && (await stateOf(view, run, task));
    if (task && state && isUnderWay(run, state)) found.push({ run, task, state });
  }
  return found;
}

/** The relay is asked only about runs on other computers, so that most inboxes cost no request. */
async function presenceFor(project: Project): Promise<Presences> {
  const runs = await project.readLocal(ownRuns);
  return readPresence(project, { here: runs.every(({ run }) => run.computer === project.session.device.id) });
}

/** Runs that have begun, and on which nothing is at work. */
export async function interruptedRuns(projects: Project[]): Promise<InboxSource> {
  // The inbox meets the same fault when it reads that project, and reports it.
  const known = await Promise.all(projects.map((project) => presenceFor(project).catch(() => undefined)));
  return async (view, _now, others) => {
    const presence = known[projects.findIndex(({ id }) => id === view.project)];
    const entries: (InboxEntry & { run_id: string })[] = [];
    for (const { run, task, state } of await ownRuns(view)) {
      if (!presence || !isInterrupted(run, state, presence)) continue;
      const detail = `It goes on once a runner is up on ${(await readComputer(view, run.computer)).name}.`;
      const related = { ...presentRelated(view, task), run_id: runIds(view, run, task).short_id };
      entries.push({ kind: "run_interrupted", ...related, detail, since: task.updatedAt });
    }
    return [...others, ...entries];
  };
}
