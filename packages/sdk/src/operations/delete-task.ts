import { fail, type RecordRow, rowKey } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { withPrefix } from "../store/store.ts";
import { presentRelated, type RelatedTask } from "../tasks/present.ts";
import { resolveTasks } from "../tasks/resolve.ts";
import type { Intent } from "../writes/intents.ts";
import { flag, taskIds } from "./fields.ts";
import { operation } from "./operation.ts";

/** Records of these kinds belong to the task with whose id their own starts. */
const TASK_RECORD_KINDS = ["run", "run-order", "run-log", "report"];

async function recordErasures(view: Replica, task: string): Promise<Intent[]> {
  const intents: Intent[] = [];
  for (const kind of TASK_RECORD_KINDS) {
    for (const [key, { deleted }] of await view.log.rowRange<RecordRow>(withPrefix(rowKey.record(kind, task))))
      if (!deleted) intents.push({ type: "record", kind, id: key.slice(rowKey.record(kind, "").length), value: null });
  }
  return intents;
}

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
        const intents: Intent[] = [];
        for (const { id: task } of tasks) intents.push({ type: "delete", task }, ...(await recordErasures(view, task)));
        return intents;
      },
      result: async () => ({ deleted }),
    });
  },
});
