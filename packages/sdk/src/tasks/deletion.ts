import { type RecordRow, rowKey } from "@openmates/protocol";
import type { Replica } from "../replica/replica.ts";
import { withPrefix } from "../store/store.ts";
import type { Intent } from "../writes/intents.ts";

/** Records of these kinds belong to the task with whose id their own starts. */
const TASK_RECORD_KINDS = ["run", "run-order", "run-log", "report", "split"];

/** Deletes tasks with the records that belong to them. */
export async function deletionIntents(view: Replica, tasks: { id: string }[]): Promise<Intent[]> {
  const intents: Intent[] = [];
  for (const { id: task } of tasks) {
    intents.push({ type: "delete", task });
    for (const kind of TASK_RECORD_KINDS) {
      for (const [key, { deleted }] of await view.log.rowRange<RecordRow>(withPrefix(rowKey.record(kind, task))))
        if (!deleted)
          intents.push({ type: "record", kind, id: key.slice(rowKey.record(kind, "").length), value: null });
    }
  }
  return intents;
}
