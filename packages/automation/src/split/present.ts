import {
  assignedAccount,
  isClosed,
  type Project,
  type ProjectView,
  presentRelated,
  resolveTask,
  type TaskSummary,
} from "@openmates/sdk";
import { readSplit, SPLIT, type SplitValue } from "../records/split.ts";
import type { Split, SplitList, SplitSubtask } from "../results/split.ts";
import { EFFORTS, failedTries } from "./tries.ts";

export async function presentSplit(view: ProjectView, parent: TaskSummary, split: SplitValue): Promise<Split> {
  const subtasks: SplitSubtask[] = [];
  for (const { task: id, wave, skill } of split.subtasks) {
    const task = await view.task(id);
    if (!task) continue;
    const failed_tries = (await failedTries(view, id)).length;
    const effort = assignedAccount(task.assignee) ? null : (EFFORTS[failed_tries] ?? null);
    subtasks.push({ ...presentRelated(view, task), wave, skill, failed_tries, effort });
  }
  const { status: _, ...named } = presentRelated(view, parent);
  return { ...named, agent: split.agent, subtasks };
}

/** Newest first. */
export function listSplits(project: Project, filter: { task?: string; all?: boolean }): Promise<SplitList> {
  return project.read(async (view) => {
    const only = filter.task === undefined ? "" : (await resolveTask(view, filter.task)).id;
    const found: [seq: number, split: Split][] = [];
    for (const [id] of await SPLIT.list(view, { prefix: only })) {
      const parent = await view.task(id.slice(0, id.lastIndexOf("-")));
      if (!parent || (isClosed(parent.status) && !only && !filter.all)) continue;
      const split = await readSplit(view, id);
      if (split) found.push([split.seq, await presentSplit(view, parent, split)]);
    }
    return { splits: found.sort(([a], [b]) => b - a).map(([, split]) => split) };
  });
}
