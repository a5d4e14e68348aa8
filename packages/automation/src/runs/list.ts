import {
  type ActiveAi,
  fail,
  fold,
  numberIn,
  type Project,
  type ProjectView,
  resolveMember,
  resolveTask,
} from "@openmates/sdk";
import { readPresence } from "../computer/presence.ts";
import { runsOf, type StoredRun } from "../records/run.ts";
import { RunIndex } from "../records/run-index.ts";
import type { Run, RunList } from "../results/runs.ts";
import { isOpen, type RunState } from "../states.ts";
import { presentRun } from "./present.ts";

const DEFAULT_LIMIT = 50;

export interface RunFilter {
  task?: string;
  state?: (RunState | "interrupted")[];
  open?: boolean;
  search?: string;
  by?: string;
  agent?: ActiveAi;
  limit?: number;
  all?: boolean;
}

export async function listRuns(project: Project, filter: RunFilter): Promise<RunList> {
  const limit = filter.limit ?? (filter.all ? Number.POSITIVE_INFINITY : DEFAULT_LIMIT);
  const words = fold(filter.search ?? "").split(" ");
  const { by, state: states } = filter;
  const onlyOpen = filter.open || states?.every((state) => state === "interrupted" || isOpen(state));
  async function* candidates(view: ProjectView, index: RunIndex): AsyncGenerator<StoredRun> {
    if (filter.task) yield* runsOf(view, (await resolveTask(view, filter.task)).id);
    else yield* onlyOpen ? (await index.open()).reverse() : index.newestFirst();
  }
  // A board asks every few seconds, mostly about a task with no run, and the relay has nothing to add to that.
  if (by === undefined && project.session.readLocally.has(project.id)) {
    const first = await RunIndex.use(project, true, (view, index) => candidates(view, index).next());
    if (first.done) return { runs: [], complete: true };
  }
  const presence = await readPresence(project);
  return RunIndex.use(project, true, async (view, index) => {
    const member =
      by === undefined
        ? undefined
        : /^(me|user)$/i.test(by)
          ? view.account
          : ((await resolveMember(view, by)) ?? fail("NOT_FOUND", `"${by}" is not a member of this project.`));
    const runs: Run[] = [];
    for await (const run of candidates(view, index)) {
      if (member && run.sender !== member && run.owner !== member) continue;
      if (filter.agent && run.agent !== filter.agent) continue;
      if (states && !isOpen(run.state) && !states.includes(run.state)) continue;
      const task = await view.task(run.task);
      if (!task) continue;
      // A run's own id is its task's, with a dot and a number.
      const names = (word: string): boolean => numberIn(view, word.replace(/(?<=-\d+)\.\d+$/, "")) === task.number;
      if (!words.every((word) => fold(task.card.title).includes(word) || names(word))) continue;
      const shown = await presentRun(view, { run, task }, presence);
      const listedAs = shown.interrupted ? "interrupted" : shown.state;
      if ((states && !states.includes(listedAs)) || (onlyOpen && !isOpen(shown.state))) continue;
      if (runs.length === limit) return { runs, complete: false };
      runs.push(shown);
    }
    return { runs, complete: true };
  });
}
