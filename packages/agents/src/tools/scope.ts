import { fail, hasCode, LIMITS, nameOf, type ProjectView, resolveTask, type TaskSummary } from "@openmates/sdk";

/** The inputs that name tasks. */
const TASK_FIELDS = ["id", "parent", "dependsOn", "target"];

/** The depth is bounded because two writers can make a cycle of parents between them. */
export async function isWithin(view: ProjectView, task: TaskSummary, root: string): Promise<boolean> {
  let above: TaskSummary | undefined = task;
  for (let depth = 0; above && depth <= LIMITS.subtaskDepth; depth++) {
    if (above.id === root) return true;
    above = above.derived.parent ? await view.task(above.derived.parent) : undefined;
  }
  return false;
}

/** A task that is out of reach gets the same answer as one that does not exist. */
async function resolveWithin(view: ProjectView, typed: string, root: string): Promise<string> {
  const task = await resolveTask(view, typed).catch((error) => {
    if (!hasCode(error, "TASK_NOT_FOUND", "AMBIGUOUS_ID")) throw error;
  });
  if (task && (await isWithin(view, task, root))) return task.id;
  return fail("FORBIDDEN", `You can reach only ${nameOf(view, await resolveTask(view, root))} and its subtasks.`);
}

/** `input` with each task that it names checked against the scope, and pinned to its UUID. */
export async function confine(view: ProjectView, input: Record<string, unknown>, root: string): Promise<typeof input> {
  const confined = { ...input };
  for (const field of TASK_FIELDS) {
    const named = input[field];
    if (named === undefined) continue;
    const ids: string[] = [];
    for (const typed of [named].flat()) ids.push(await resolveWithin(view, String(typed), root));
    confined[field] = Array.isArray(named) ? ids : ids[0];
  }
  return confined;
}
