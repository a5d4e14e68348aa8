import { fail } from "@openmates/protocol";
import { presentRelated, type RelatedTask } from "../tasks/present.ts";
import { resolveTasks } from "../tasks/resolve.ts";
import { flag, taskIds } from "./fields.ts";
import { operation } from "./operation.ts";

export const deleteTask = operation({
  description: "Delete tasks for good, with their comments and history",
  access: "person",
  args: ["id"],
  input: () => ({ id: taskIds(), confirm: flag("Required, because this cannot be undone") }),
  async run({ id, confirm }, { project }) {
    if (!confirm) fail("USAGE", "Deleting erases a task and its comments for good. Add --confirm to go ahead.");
    let deleted: RelatedTask[] = [];
    return (await project()).write({
      async plan(view) {
        const tasks = await resolveTasks(view, id);
        deleted = tasks.map((task) => presentRelated(view, task));
        return tasks.map((task) => ({ type: "delete", task: task.id }));
      },
      result: async () => ({ deleted }),
    });
  },
});
