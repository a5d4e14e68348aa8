import { assignedAi, type Commit, isInTrash } from "@openmates/protocol";
import type { Note } from "../model/content.ts";
import type { EditIntent, Intent } from "../model/intents.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { RelatedTask, Task } from "../model/task.ts";
import type { Context } from "../project/context.ts";
import { trashedTasks } from "../replica/trash-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { cycleThrough } from "./graph.ts";
import { findTrashed } from "./missing.ts";
import { presentEach, presentTasks } from "./present.ts";
import { cycleText, nameOf, resolveTask, withoutRanges } from "./resolve.ts";
import { versionsOf } from "./versions.ts";

/** What came back from the trash. */
export interface Undeletion {
  /** The tasks as they now stand, with the subtasks that were deleted along with them. */
  tasks: Task[];
  /** Subtasks that had moved up a level, and are under their old parent again. */
  returned: RelatedTask[];
  /** What is not as it was before the deletion. */
  warnings: string[];
}

/** How tasks come back. */
export interface Restoration {
  tasks: TaskSummary[];
  returned: TaskSummary[];
  warnings: string[];
  intents: Intent[];
}

/** The commits that put these tasks in the trash, by their entries. */
async function trashings(view: ProjectView, tasks: TaskSummary[]): Promise<Map<number, Commit>> {
  const commits = new Map<number, Commit>();
  for (const { trashed } of (await view.knownTasks(tasks.map(({ id }) => id))).values())
    if (trashed && !commits.has(trashed)) commits.set(trashed, (await view.log.commitAt(trashed)) as Commit);
  return commits;
}

/** Those tasks that a commit put in the trash and that have been there ever since. */
export async function trashedBy(view: ProjectView, seq: number, { changes }: Commit): Promise<TaskSummary[]> {
  const rows = await view.knownTasks(changes.flatMap((change) => (change.type === "task.trash" ? change.task : [])));
  return trashedTasks(
    view,
    [...rows].flatMap(([id, { trashed }]) => (trashed === seq ? id : [])),
  );
}

/** Tasks in the trash, and after them all below them that went there in the same commit. */
export async function withTrashedSubtasks(view: ProjectView, tasks: TaskSummary[]): Promise<TaskSummary[]> {
  const all = new Map(tasks.map((task) => [task.id, task]));
  for (const [seq, commit] of await trashings(view, tasks)) {
    const together = await trashedBy(view, seq, commit);
    const found = together.filter(({ id }) => all.has(id));
    for (const parent of found) {
      for (const task of together) {
        if (task.card.parent !== parent.id || all.has(task.id)) continue;
        all.set(task.id, task);
        found.push(task);
      }
    }
  }
  return [...all.values()];
}

/** The subtasks that moved up when these tasks were deleted, each with its old parent, unless they have moved since. */
async function movedUp(view: ProjectView, tasks: TaskSummary[]): Promise<[TaskSummary, string][]> {
  const back = new Set<string | undefined>(tasks.map(({ id }) => id));
  const found: [TaskSummary, string][] = [];
  for (const { changes } of (await trashings(view, tasks)).values()) {
    for (const change of changes) {
      const subtask = change.type === "task.update" && (await view.task(change.task));
      if (!subtask) continue;
      const { value: step } = await versionsOf(view, subtask.id, change.base + 1).next();
      const parent = step?.before.card.parent;
      if (back.has(parent) && subtask.card.parent === step.after.card.parent) found.push([subtask, parent]);
    }
  }
  return found;
}

/** Deleting a task ended its run and its approval to land, so it must not come back looking as if they went on. */
function afterInterruption({ status, assignee, claim, card }: TaskSummary): [Partial<EditIntent>, string] | undefined {
  if (card.merge === "pending") return [{ set: { merge: "unmerged" } }, "must be approved again before it lands"];
  const wasRunning = card.ran && claim?.ai && (status === "in_progress" || status === "blocked");
  if (!wasRunning && !(status === "in_progress" && assignedAi(assignee) === "openmates")) return undefined;
  const release = { status: "todo", assignee: claim?.assigned ? null : undefined, set: { claimThread: null } } as const;
  return [release, "is back in todo, because deleting it stopped the work on it"];
}

/** Plans to bring back tasks that are in the trash, with their subtasks. */
export async function planRestoration(view: ProjectView, named: TaskSummary[], note?: Note): Promise<Restoration> {
  const tasks = await withTrashedSubtasks(view, named);
  const intents = tasks.map(({ id }): Intent => ({ type: "restore", task: id, note }));
  const warnings: string[] = [];
  for (const task of tasks) {
    const [edit, news] = afterInterruption(task) ?? [];
    if (!edit) continue;
    intents.push({ ...edit, type: "edit", task: task.id, note });
    warnings.push(`${nameOf(view, task)} ${news}.`);
  }
  const returning = await movedUp(view, tasks);
  for (const [{ id }, parent] of returning) intents.push({ type: "edit", task: id, set: { parent }, note });
  return { tasks, returned: returning.map(([task]) => task), warnings, intents };
}

/** Says how things stand once a restoration has landed. */
export async function presentRestoration(view: ProjectView, restoration: Restoration): Promise<Undeletion> {
  const tasks = await view.tasks(restoration.tasks.map(({ id }) => id));
  const warnings = [...restoration.warnings];
  const stillTrashed = await trashedTasks(view, [...new Set(tasks.flatMap(({ card }) => card.parent ?? []))]);
  for (const parent of stillTrashed) warnings.push(`The parent ${nameOf(view, parent)} is still in the trash.`);
  // Links that were made while it was away may close a cycle. To refuse would leave it to be erased.
  for (const task of tasks) {
    const cycle = await cycleThrough(view, task);
    if (!cycle) continue;
    warnings.push(`These now wait for each other: ${cycleText(cycle.map((other) => nameOf(view, other)))}.`);
    break;
  }
  return { tasks: await presentTasks(view, tasks), returned: presentEach(view, restoration.returned), warnings };
}

export async function undelete({ id }: { id: string | string[] }, { project }: Context): Promise<Undeletion> {
  let restoration: Restoration;
  return (await project()).write({
    async plan(view) {
      const named: TaskSummary[] = [];
      const warnings: string[] = [];
      for (const typed of await withoutRanges(view, id, isInTrash)) {
        const task = await findTrashed(view, typed);
        if (task) named.push(task);
        else warnings.push(`${nameOf(view, await resolveTask(view, typed))} is not in the trash.`);
      }
      restoration = await planRestoration(view, named);
      restoration.warnings.push(...warnings);
      return restoration.intents;
    },
    result: (view) => presentRestoration(view, restoration),
  });
}
