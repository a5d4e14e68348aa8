import { accountOperations } from "./account.ts";
import { activityOperations } from "./activity.ts";
import { attachmentOperations } from "./attachments.ts";
import { claimOperations } from "./claims.ts";
import { createTask } from "./create-task.ts";
import { deleteTask } from "./delete-task.ts";
import { editTask } from "./edit-task.ts";
import { planningOperations } from "./planning.ts";
import { projectOperations } from "./projects.ts";
import { readOperations } from "./read-tasks.ts";
import { reviewOperations } from "./review.ts";
import { statusOperations } from "./status.ts";
import { syncOperations } from "./syncing.ts";
import { teamOperations } from "./team.ts";

export const sdkOperations = {
  "tasks.create": createTask,
  "tasks.edit": editTask,
  "tasks.delete": deleteTask,
  ...readOperations,
  ...statusOperations,
  ...claimOperations,
  ...planningOperations,
  ...reviewOperations,
  ...activityOperations,
  ...attachmentOperations,
  ...projectOperations,
  ...syncOperations,
  ...teamOperations,
  ...accountOperations,
};
