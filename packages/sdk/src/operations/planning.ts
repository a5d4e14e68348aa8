import { fail } from "@openmates/protocol";
import * as z from "zod/mini";
import {
  about,
  asAssignee,
  choice,
  count,
  flag,
  longText,
  namesTask,
  optional,
  several,
  taskId,
  taskIds,
} from "../input/fields.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { OneOrMany, RelatedTask, Task } from "../model/task.ts";
import { BLOCK_CODES, status } from "../model/words.ts";
import type { Move } from "../move/move-tasks.ts";
import type { ProjectView } from "../replica/view.ts";
import { changeTasks } from "../tasks/change-tasks.ts";
import type { History } from "../tasks/history.ts";
import { checkItems } from "../tasks/inputs.ts";
import { presentEach } from "../tasks/present.ts";
import { dependantsOf } from "../tasks/relations.ts";
import { nameOf, resolveTask, resolveTasks } from "../tasks/resolve.ts";
import type { Tree } from "../tasks/tree.ts";
import type { Undo } from "../tasks/undo.ts";
import { criteriaOperations } from "./criteria.ts";
import { operation } from "./operation.ts";
import { readsTask } from "./read-tasks.ts";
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

async function listDependencies(view: ProjectView, task: TaskSummary): Promise<Dependencies> {
  const cycle = await (await import("../tasks/graph.ts")).cycleThrough(view, task);
  return {
    dependencies: presentEach(view, await view.tasks(task.derived.dependsOn ?? [])),
    dependants: presentEach(view, await dependantsOf(view, task.id)),
    cycle: cycle && presentEach(view, cycle),
  };
}

function targetFields(description: string) {
  return { id: taskIds(), target: about(several(z.string()), description), asAssignee: asAssignee() };
}

export const planningOperations = {
  "tasks.dependencies.list": readsTask("List what a task waits for, and what waits for it", listDependencies),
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
  ...criteriaOperations,
  "tasks.tree": operation({
    description: "Show tasks with their subtasks, and the progress under each",
    access: "read",
    args: ["id"],
    input: () => ({
      id: namesTask(optional(z.string(), "Only this task and what is under it")),
      all: flag("Include trees in which everything is done or cancelled"),
    }),
    async run(input, { project }): Promise<Tree> {
      const { treeOf } = await import("../tasks/tree.ts");
      return (await project()).read((view) => treeOf(view, input));
    },
  }),
  "tasks.reorder": operation({
    description: "Put tasks before or after another, whatever their due dates",
    ...CHANGES_TASK,
    input: () => ({
      id: taskIds(),
      before: optional(z.string(), "The task to put them before"),
      after: optional(z.string(), "The task to put them after"),
      takePriority: flag("Give them that task's priority, which sorts first"),
      status: optional(status(), "Also move them to this status"),
      reasonText: optional(longText("reason"), "With the status blocked: what they wait for"),
      reasonCode: optional(choice("reason code", BLOCK_CODES), "With the status blocked: the kind of reason"),
      asAssignee: asAssignee(),
    }),
    run: async (input, context): Promise<OneOrMany<Task>> => (await import("./reorder.ts")).reorder(input, context),
  }),
  "tasks.move": operation({
    description: "Move tasks to another project, with their subtasks, comments and files",
    needsComputer: "move tasks to another project, which erases them here",
    args: ["id"],
    input: () => ({
      id: taskIds(),
      to: about(z.string(), "The project to move them to"),
      cutDependencies: flag("Go ahead though open tasks that stay behind wait for them, or they for those"),
    }),
    run: async (input, context): Promise<Move> => (await import("../move/move-tasks.ts")).moveTasks(input, context),
  }),
  "tasks.history": operation({
    description: "List every version of a task, with what changed and who changed it",
    access: "read",
    args: ["id"],
    input: () => ({ id: taskId(), limit: count("Only the newest so many") }),
    async run({ id, limit = Number.POSITIVE_INFINITY }, { project }): Promise<History> {
      const { historyOf } = await import("../tasks/history.ts");
      return (await project()).read(async (view) => {
        const task = await resolveTask(view, id);
        return { history: await historyOf(view, task.id, task.version - limit), complete: task.version <= limit };
      });
    },
  }),
  "tasks.restore": operation({
    description: "Make a task read as it did at an earlier version, by writing a new one",
    ...CHANGES_TASK,
    input: () => ({
      id: taskId(),
      toVersion: about(z.int().check(z.gte(1)), "The version, as history numbers it"),
      only: optional(several(z.string()), "Only these fields, as history names them"),
      ifVersion: count("Refuse unless the task is still at this version"),
      asAssignee: asAssignee(),
    }),
    async run({ toVersion, only, ...input }, context): Promise<Task> {
      const { restoringEdit } = await import("../tasks/history.ts");
      let assigneeKept = false;
      const task = await changeTasks(context, { ...input, keepSubtasks: true }, async (current, view) => {
        const restoring = await restoringEdit(view, current, toVersion, only);
        assigneeKept = restoring.assigneeKept;
        return restoring.edit;
      });
      if (assigneeKept) context.session.notify("warning", "The assignee stays: you cannot assign the earlier one now.");
      return task as Task;
    },
  }),
  "tasks.undo": operation({
    description: "Take back your own last change, by writing a new version. Others' later edits stay",
    access: "write",
    args: ["id"],
    input: () => ({
      id: optional(z.string(), "Take back your last edit of this task. By default, your last change to any"),
      write: optional(z.string().check(z.regex(/^[\da-f]{32}$/)), "Take back this write, whose id onWrite gave"),
      asAssignee: flag("Take back the last change of the agent whose thread this runs in"),
    }),
    run: async (input, context): Promise<Undo> => (await import("../tasks/undo.ts")).undo(input, context),
  }),
};
