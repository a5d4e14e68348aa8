import { fail, isPerson, rowKey, shortId } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import type { RelatedTask } from "../model/task.ts";
import { roleOf } from "../people/roster.ts";
import type { Context } from "../project/context.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { deletionIntents } from "../tasks/change-tasks.ts";
import { MOVED } from "../tasks/moved.ts";
import { presentRelated } from "../tasks/present.ts";
import { idsOf, nameOf, resolveTask } from "../tasks/resolve.ts";
import { type Copies, copyTasks, findCopy, originalsUnder } from "./copy.ts";
import { cutDependency, type Numbers, namedTasks, planDeparture } from "./departure.ts";

/** A task in the project that it was moved to. */
export interface MovedTask extends RelatedTask {
  /** The short id that it had before. */
  from: string;
  /** The same with the key of the project that it left, if that has one. */
  from_display_id?: string;
}

/** The outcome of moving tasks to another project. */
export interface Move {
  /** The project that they are now in. */
  project: string;
  /** The tasks as they now stand there. */
  moved: MovedTask[];
  /** What could not go along. */
  warnings: string[];
}

interface Request {
  id: string | string[];
  to: string;
  cutDependencies?: boolean;
}

/** How often it starts again because someone wrote to a task while it was being copied. */
const TRIES = 5;
/** Leaves room in a commit for the records that go with the tasks. */
const DELETE_BATCH = 50;

async function requireRole(project: Project, doing: string): Promise<void> {
  await project.sync();
  const role = await project.readLocal(roleOf);
  if (!isPerson(role)) fail("FORBIDDEN", `Only owners and members can move tasks ${doing} ${project.name}.`);
}

/** Erases the originals, subtasks first, and notes where each went. Stops at one that has changed since it was copied. */
async function deleteOriginals(source: Project, target: Project, tasks: TaskSummary[], copies: Copies): Promise<void> {
  const copied = copies.asOf;
  async function isAsCopied(view: ProjectView, { id, version }: TaskSummary): Promise<boolean> {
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
        const forwards = batch.map(({ id }) =>
          MOVED.put(id, { project: target.id, task: copies.ids.get(id) as string }),
        );
        return [...(await deletionIntents(source.session, view, batch)), ...forwards];
      },
      result: async (_view, changes) => changes.length > 0,
    });
    if (!deleted) return;
  }
}

async function report(source: Project, target: Project, carried: Numbers, warnings: Set<string>): Promise<Move> {
  const gone: Numbers = new Map();
  const shown = new Map<string, string | undefined>();
  await source.readLocal(async (view) => {
    for (const [id, number] of carried) {
      const { task, dependants } = await view.index.node(id);
      if (task) continue;
      gone.set(id, number);
      shown.set(id, idsOf(view, { number }).display_id);
      // One may have been added as the original was deleted.
      for (const waiter of await view.tasks(dependants))
        warnings.add(cutDependency(nameOf(view, waiter), view.taskName(number)));
    }
  });
  return target.readLocal(async (view) => {
    const moved: MovedTask[] = [];
    for (const [id, number] of gone) {
      const copy = await findCopy(view, source.id, id);
      if (copy)
        moved.push({
          ...presentRelated(view, copy),
          from: shortId(number),
          from_display_id: shown.get(id),
        });
    }
    return { project: target.name, moved, warnings: [...warnings] };
  });
}

/** Two logs share no transaction, so it copies and then deletes. Cut short anywhere, it loses nothing and can be repeated. */
export async function moveTasks(request: Request, { session, project }: Context): Promise<Move> {
  const [source, target] = [await project(), await session.project(request.to)];
  if (source.id === target.id) fail("USAGE", `Those tasks are in ${target.name} already.`);
  await requireRole(source, "out of");
  await requireRole(target, "into");
  const named = await source.readLocal((view) => namedTasks(view, [request.id].flat()));
  const carried = new Map(named);
  const warnings = new Set<string>();
  for (let tries = 0; ; tries++) {
    const copied = await target.readLocal((view) => originalsUnder(view, source.id, named.keys()));
    const { tasks, cuts } = await source.readLocal((view) =>
      planDeparture(view, named, [...copied], request.cutDependencies),
    );
    const live = new Set(tasks.map(({ id }) => id));
    for (const id of named.keys()) {
      // It is in neither project, so this throws what became of it.
      if (!live.has(id) && !copied.has(id)) await source.readLocal((view) => resolveTask(view, id));
    }
    if (tasks.length === 0) return report(source, target, carried, warnings);
    if (tries === TRIES)
      fail("VERSION_CONFLICT", "The tasks kept changing while they were copied. Run the move again to finish it.");
    const copies = await copyTasks(source, target, tasks);
    await deleteOriginals(source, target, tasks, copies);
    for (const cut of cuts) warnings.add(cut);
    for (const name of await source.readLocal(async (view) => copies.unassigned.map((task) => nameOf(view, task))))
      warnings.add(`${name} is now unassigned: its assignee cannot be assigned in ${target.name}.`);
    for (const { id, number } of tasks) carried.set(id, number);
  }
}
