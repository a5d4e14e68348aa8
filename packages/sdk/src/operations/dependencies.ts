import { fail } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, asAssignee, several, taskId, taskIds } from "../input/fields.ts";
import type { OneOrMany, RelatedTask, Task } from "../model/task.ts";
import { changeTasks } from "../tasks/change-tasks.ts";
import { checkItems } from "../tasks/inputs.ts";
import { presentEach } from "../tasks/present.ts";
import { nameOf, resolveTask, resolveTasks } from "../tasks/resolve.ts";
import { operation } from "./operation.ts";
import { CHANGES_TASK } from "./status.ts";

/** What a task waits for, and what waits for it. */
export interface Dependencies {
  /** What it waits for. */
  dependencies: RelatedTask[];
  /** What waits for it. */
  dependants: RelatedTask[];
  /** The cycle that it is in, if two writers made one between them. */
  cycle: RelatedTask[] | null;
}

function targetFields(description: string) {
  return { id: taskIds(), target: about(several(z.string()), description), asAssignee: asAssignee() };
}

export const dependencyOperations = {
  "tasks.dependencies.list": operation({
    description: "List what a task waits for, and what waits for it",
    access: "read",
    args: ["id"],
    input: () => ({ id: taskId() }),
    async run({ id }, { project }): Promise<Dependencies> {
      const { cycleThrough } = await import("../tasks/graph.ts");
      return (await project()).read(async (view) => {
        const task = await resolveTask(view, id);
        const dependants = await view.index.tasks((await view.index.node(task.id)).dependants);
        const cycle = await cycleThrough(view, task);
        return {
          dependencies: presentEach(view, await view.index.tasks(task.derived.dependsOn ?? [])),
          dependants: presentEach(
            view,
            dependants.sort((a, b) => a.number - b.number),
          ),
          cycle: cycle && presentEach(view, cycle),
        };
      });
    },
  }),
  "tasks.dependencies.add": operation({
    description: "Make tasks wait for others",
    ...CHANGES_TASK,
    input: () => targetFields("The tasks that must be finished first"),
    run: (input, context): Promise<OneOrMany<Task>> =>
      changeTasks(context, input, async ({ card, derived }, view) => {
        const dependsOn = (await resolveTasks(view, input.target)).map(({ id }) => id);
        const live = new Set([...(derived.dependsOn ?? []), ...dependsOn]);
        checkItems("dependsOn", live.size);
        // Deleted tasks would otherwise count against the limit for ever.
        return { add: { dependsOn }, remove: { dependsOn: card.dependsOn?.filter((id) => !live.has(id)) } };
      }),
  }),
  "tasks.dependencies.remove": operation({
    description: "Stop tasks from waiting for others",
    ...CHANGES_TASK,
    input: () => targetFields("The tasks to stop waiting for"),
    run: (input, context): Promise<OneOrMany<Task>> =>
      changeTasks(context, input, async (task, view) => {
        const targets = await resolveTasks(view, input.target);
        const reversed = targets.find(
          ({ id, card }) => card.dependsOn?.includes(task.id) && !task.card.dependsOn?.includes(id),
        );
        if (reversed) {
          const [own, other] = [nameOf(view, task), nameOf(view, reversed)];
          fail("NOT_FOUND", `${own} does not wait for ${other}: it is ${other} that waits for ${own}. Swap the two.`);
        }
        return { remove: { dependsOn: targets.map(({ id }) => id) } };
      }),
  }),
};
