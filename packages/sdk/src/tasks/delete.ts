import { fail, hasCode, isClosed, type NextStep, retryWith } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { RelatedTask } from "../model/task.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { deletionIntents } from "./change-tasks.ts";
import { findTrashed } from "./missing.ts";
import { presentEach } from "./present.ts";
import { checkChoice, type SubtaskChoice, selectForDeletion, unblockedBy } from "./relations.ts";
import { nameOf, resolveTask } from "./resolve.ts";

/** What deleting tasks did. */
export interface Deletion {
  /** The tasks that are gone. */
  deleted: RelatedTask[];
  /** True if they are gone for good, and false if they are in the trash. */
  erased: boolean;
  /** Subtasks that moved up to the nearest parent that stays. */
  kept: RelatedTask[];
  /** Tasks that waited for a deleted one, and now wait for nothing. */
  unblocked: RelatedTask[];
}

interface Request extends SubtaskChoice {
  id: string | string[];
  confirm?: boolean;
  onlyTrashed?: boolean;
}

function adoption(orphan: TaskSummary, going: Map<string, TaskSummary>): Intent {
  const passed = new Set([orphan.id]);
  let { parent } = orphan.derived;
  for (; parent && going.has(parent) && !passed.has(parent); parent = going.get(parent)?.derived.parent)
    passed.add(parent);
  return { type: "edit", task: orphan.id, set: { parent: parent && !passed.has(parent) ? parent : null } };
}

async function requireTrash(project: Project): Promise<void> {
  await project.requireRules(2, "The trash").catch((error) => {
    if (!hasCode(error, "UPGRADE_REQUIRED") || !error.next) throw error;
    const or = retryWith("To erase for good instead", { confirm: true }).next as NextStep;
    fail(error.code, error.message, { next: { ...error.next, or } });
  });
}

/** Splits the ids into those of live tasks, and the tasks that are in the trash already. */
async function sortOut(view: ProjectView, { id, confirm, withSubtasks }: Request): Promise<[string[], TaskSummary[]]> {
  const live: string[] = [];
  const trashed: TaskSummary[] = [];
  for (const typed of [id].flat()) {
    const task = await findTrashed(view, typed);
    if (task && !confirm) {
      const advice = retryWith("To erase it for good", { confirm: true });
      fail("TASK_NOT_FOUND", `${nameOf(view, task)} is in the trash already.`, advice);
    }
    if (!task) live.push(typed);
    else if (!trashed.some((other) => other.id === task.id)) trashed.push(task);
  }
  if (!withSubtasks || trashed.length === 0) return [live, trashed];
  return [live, await (await import("./undelete.ts")).withTrashedSubtasks(view, trashed)];
}

export async function deleteTasks(request: Request, { project: open, session }: Context): Promise<Deletion> {
  checkChoice(request);
  const erased = !!request.confirm;
  const project = await open();
  if (!erased) await requireTrash(project);
  let tasks: TaskSummary[] = [];
  let orphans: TaskSummary[] = [];
  let trashed: TaskSummary[] = [];
  return project.write({
    async plan(view) {
      const [live, inTrash] = await sortOut(view, request);
      trashed = inTrash;
      if (request.onlyTrashed && live[0])
        fail("INVALID_STATE", `${nameOf(view, await resolveTask(view, live[0]))} is not in the trash.`);
      [tasks, orphans] = await selectForDeletion(view, live, request);
      const going = new Map(tasks.map((task) => [task.id, task]));
      const removals = erased
        ? await deletionIntents(session, view, [...tasks, ...trashed])
        : tasks.map(({ id }): Intent => ({ type: "trash", task: id }));
      return [...orphans.map((orphan) => adoption(orphan, going)), ...removals];
    },
    async result(view) {
      const freed = new Map<string, TaskSummary>();
      for (const task of tasks.filter(({ status }) => !isClosed(status)))
        for (const other of await unblockedBy(view, task)) freed.set(other.id, other);
      return {
        deleted: presentEach(view, [...tasks, ...trashed]),
        erased,
        kept: presentEach(view, orphans),
        unblocked: presentEach(view, [...freed.values()]),
      };
    },
  });
}
