import { fail, hasCode, isClosed, rowKey, shortId, type TaskRow } from "@openmates/protocol";
import type { Context } from "../operations/operation.ts";
import type { Project } from "../project.ts";
import type { Replica } from "../replica/replica.ts";
import { deletionIntents } from "../tasks/deletion.ts";
import { presentRelated, type RelatedTask } from "../tasks/present.ts";
import { candidates, nameOf, resolveTask } from "../tasks/resolve.ts";
import { byPosition, descendants, someNames } from "../tasks/subtasks.ts";
import type { TaskSummary } from "../tasks/summary.ts";
import { Copier, copyId } from "./copy.ts";

export interface Move {
  /** The project that they are now in. */
  project: string;
  /** As they now stand there, each with the short id that it had. */
  moved: (RelatedTask & { from: string })[];
  /** What could not go along. */
  warnings: string[];
}

interface Request {
  id: string | string[];
  to: string;
  cutDependencies?: boolean;
}

interface Departure {
  /** Parents before their subtasks. */
  tasks: TaskSummary[];
  /** Named tasks that are deleted here, perhaps by an earlier try at this move. */
  gone: { id: string; number: number }[];
  warnings: string[];
}

/** How often it starts again because someone wrote to a task while it was being copied. */
const TRIES = 5;
/** Leaves room in a commit for the records that go with the tasks. */
const DELETE_BATCH = 50;

async function requireRole(project: Project, doing: string): Promise<void> {
  await project.sync();
  const role = await project.readLocal(async (view) => (await view.log.row(rowKey.member(view.account)))?.role);
  if (role !== "owner" && role !== "member")
    fail("FORBIDDEN", `Only owners and members can move tasks ${doing} ${project.name}.`);
}

/** The links to tasks that stay behind, which cannot cross projects. Those that hold work back need consent. */
async function cutLinks(view: Replica, tasks: TaskSummary[], consent: boolean | undefined): Promise<string[]> {
  const going = new Set(tasks.map(({ id }) => id));
  const staying = (ids: Iterable<string>) => view.index.tasks([...ids].filter((id) => !going.has(id)));
  const cut: string[] = [];
  for (const task of tasks) {
    const waits = [
      ...(await staying(task.derived.dependsOn ?? [])).map((other) => [task, other] as const),
      ...(await staying((await view.index.node(task.id)).dependants)).map((other) => [other, task] as const),
    ];
    for (const [waiter, awaited] of waits) {
      const [first, second] = [nameOf(view, waiter), nameOf(view, awaited)];
      if (!consent && !isClosed(waiter.status) && !isClosed(awaited.status)) {
        fail(
          "INVALID_STATE",
          `${first} waits for ${second}, and a dependency cannot cross projects. Move both, or add --cut-dependencies.`,
        );
      }
      cut.push(`${first} no longer depends on ${second}.`);
    }
    for (const parent of await staying([task.derived.parent ?? []].flat()))
      cut.push(`${nameOf(view, task)} is no longer a subtask of ${nameOf(view, parent)}.`);
  }
  return cut;
}

async function planDeparture(view: Replica, { id, cutDependencies }: Request): Promise<Departure> {
  const named = new Map<string, TaskSummary>();
  const gone: Departure["gone"] = [];
  for (const typed of [id].flat()) {
    try {
      const task = await resolveTask(view, typed);
      named.set(task.id, task);
    } catch (error) {
      const [known] = hasCode(error, "TASK_NOT_FOUND") ? await candidates(view, typed.trim().toLowerCase()) : [];
      const row = known && (await view.log.row(rowKey.task(known)));
      if (!row) throw error;
      gone.push({ id: known, number: (row as TaskRow).number });
    }
  }
  const tasks = [...named.values(), ...(await descendants(view, [...named.values()]))];
  const held = tasks.filter(({ claim }) => claim && (claim.ai || claim.account !== view.account));
  if (held.length > 0) {
    fail("ALREADY_CLAIMED", `Someone else has claimed ${someNames(view, held)}. Release or finish the work first.`);
  }
  return { tasks, gone, warnings: await cutLinks(view, tasks, cutDependencies) };
}

/**
 * Deletes the originals, subtasks first, unless one has changed since it was copied. Returns whether all are gone.
 * @param copied - A task's id → the entry as of which its comments were copied.
 */
async function deleteOriginals(source: Project, tasks: TaskSummary[], copied: Map<string, number>): Promise<boolean> {
  async function isAsCopied(view: Replica, { id, version }: TaskSummary): Promise<boolean> {
    const { task, children } = await view.index.node(id);
    const discussed = (await view.log.row(rowKey.discussion(id))) ?? 0;
    const sameChildren = [...children.keys()].every((child) => copied.has(child));
    return task?.version === version && discussed <= (copied.get(id) as number) && sameChildren;
  }
  for (let end = tasks.length; end > 0; end -= DELETE_BATCH) {
    const batch = tasks.slice(Math.max(0, end - DELETE_BATCH), end);
    const deleted = await source.write({
      queue: false,
      async plan(view) {
        for (const task of batch) if (!(await isAsCopied(view, task))) return [];
        return deletionIntents(view, batch);
      },
      result: async (_view, changes) => changes.length > 0,
    });
    if (!deleted) return false;
  }
  return true;
}

/** Two logs share no transaction, so it copies and then deletes. Cut short anywhere, it loses nothing and can be repeated. */
export async function moveTasks(request: Request, { session, project }: Context): Promise<Move> {
  const [source, target] = [await project(), await session.project(request.to)];
  if (source.id === target.id) fail("USAGE", `Those tasks are in ${target.name} already.`);
  await requireRole(source, "out of");
  await requireRole(target, "into");
  for (let attempt = 0; attempt < TRIES; attempt++) {
    const { tasks, gone, warnings } = await source.readLocal((view) => planDeparture(view, request));
    const ids = new Map<string, string>();
    await target.readLocal(async (view) => {
      for (const { id } of [...gone, ...tasks]) ids.set(id, await copyId(view, source.id, id));
      for (const { id, number } of gone)
        if (!(await view.index.node(ids.get(id) as string)).task)
          fail("TASK_NOT_FOUND", `${shortId(number)} was deleted, and is not in ${target.name}.`);
      // Links to tasks that have gone ahead, as in an earlier try, lead to their copies.
      for (const id of tasks.flatMap(({ card }) => [card.dependsOn ?? [], card.discoveredFrom ?? []].flat())) {
        if (ids.has(id)) continue;
        const copy = await copyId(view, source.id, id);
        if ((await view.index.node(copy)).task) ids.set(id, copy);
      }
    });

    const copier = new Copier(source, target, ids);
    const copied = new Map<string, number>();
    for (const task of tasks.toSorted(byPosition)) {
      copied.set(task.id, await copier.copy(task));
      session.progress(`Moving to ${target.name}`, copied.size, tasks.length);
    }
    await copier.flush();
    if (!(await deleteOriginals(source, tasks, copied))) continue;

    for (const { number } of copier.unassigned)
      warnings.push(`${shortId(number)} is now unassigned: its assignee cannot be assigned in ${target.name}.`);
    return target.readLocal(async (view) => {
      const moved: Move["moved"] = [];
      for (const { id, number } of [...gone, ...tasks])
        moved.push({ ...presentRelated(view, await resolveTask(view, ids.get(id) as string)), from: shortId(number) });
      return { project: target.name, moved, warnings };
    });
  }
  return fail("VERSION_CONFLICT", "The tasks kept changing while they were copied. Run the move again to finish it.");
}
