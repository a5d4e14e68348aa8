import { flag, taskIds } from "../input/fields.ts";
import type { Deletion } from "../tasks/delete.ts";
import { subtaskFields } from "../tasks/relations.ts";
import type { Undeletion } from "../tasks/undelete.ts";
import { operation } from "./operation.ts";

export const deleteOperations = {
  "tasks.delete": operation({
    description: "Put tasks in the trash for 30 days, with their comments and files",
    args: ["id"],
    input: () => ({
      id: taskIds(),
      confirm: flag("Erase them for good now, also from the trash. This cannot be undone"),
      onlyTrashed: flag("Refuse to erase a task that is not in the trash"),
      ...subtaskFields("Delete", "Move their subtasks up a level"),
    }),
    run: async (input, context): Promise<Deletion> => (await import("../tasks/delete.ts")).deleteTasks(input, context),
  }),
  "tasks.undelete": operation({
    description: "Bring tasks back from the trash, with their subtasks and links",
    args: ["id"],
    input: () => ({ id: taskIds() }),
    run: async (input, context): Promise<Undeletion> => (await import("../tasks/undelete.ts")).undelete(input, context),
  }),
};
