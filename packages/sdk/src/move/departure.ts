import { fail, hasCode, isClosed, retryWith, rowKey } from "@openmates/protocol";
import type { TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";
import { descendants, someNames } from "../tasks/relations.ts";
import { candidates, nameOf, resolveTask } from "../tasks/resolve.ts";

/** A task's id → its number in the project that it leaves. */
export type Numbers = Map<string, number>;

/** The tasks that a move names, among them those that an earlier try at it has deleted. */
export async function namedTasks(view: ProjectView, typed: string[]): Promise<Numbers> {
  const named: Numbers = new Map();
  for (const text of typed) {
    try {
      const { id, number } = await resolveTask(view, text);
      named.set(id, number);
    } catch (error) {
      const [id] = hasCode(error, "TASK_NOT_FOUND") ? await candidates(view, text.trim().toLowerCase()) : [];
      const row = id ? await view.log.row(rowKey.task(id)) : undefined;
      if (!id || !row?.deleted) throw error;
      named.set(id, row.number);
    }
  }
  return named;
}

export const cutDependency = (waiter: string, awaited: string): string => `${waiter} no longer depends on ${awaited}.`;

/** Describes the relations to tasks that stay behind, which the move cuts. Cutting an open dependency needs consent. */
async function cutRelations(view: ProjectView, tasks: TaskSummary[], consent: boolean | undefined): Promise<string[]> {
  const going = new Set(tasks.map(({ id }) => id));
  const staying = (ids: Iterable<string>) => view.tasks([...ids].filter((id) => !going.has(id)));
  const cut: string[] = [];
  for (const task of tasks) {
    const waits = [
      ...(await staying(task.derived.dependsOn ?? [])).map((other) => [task, other] as const),
      ...(await staying((await view.index.node(task.id)).dependants)).map((other) => [other, task] as const),
    ];
    for (const [waiter, awaited] of waits) {
      const [first, second] = [nameOf(view, waiter), nameOf(view, awaited)];
      if (!consent && !isClosed(waiter.status) && !isClosed(awaited.status)) {
        const message = `${first} waits for ${second}, and a dependency cannot cross projects. Move both.`;
        fail("INVALID_STATE", message, retryWith("To cut it instead", { cutDependencies: true }));
      }
      cut.push(cutDependency(first, second));
    }
    for (const parent of await staying([task.derived.parent ?? []].flat()))
      cut.push(`${nameOf(view, task)} is no longer a subtask of ${nameOf(view, parent)}.`);
  }
  return cut;
}

/**
 * The tasks that have yet to leave, parents before their subtasks, and the relations that this cuts.
 * @param copied - Tasks that have copies already. The relay cannot see parents, so a deleted one may have new subtasks.
 */
export async function planDeparture(
  view: ProjectView,
  named: Numbers,
  copied: string[],
  cutDependencies: boolean | undefined,
): Promise<{ tasks: TaskSummary[]; cuts: string[] }> {
  const strays = (await view.index.nodes(copied)).flatMap(({ task, children }) => (task ? [] : [...children.keys()]));
  const roots = await view.tasks(new Set([...named.keys(), ...strays]));
  const tasks = [...roots, ...(await descendants(view, roots))];
  const held = tasks.filter(({ claim }) => claim && (claim.ai || claim.account !== view.account));
  if (held.length > 0) {
    fail("ALREADY_CLAIMED", `Someone else has claimed ${someNames(view, held)}. Release or finish the work first.`);
  }
  return { tasks, cuts: await cutRelations(view, tasks, cutDependencies) };
}
