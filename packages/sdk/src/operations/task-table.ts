import { activityOperations } from "./activity.ts";
import { claimOperations } from "./claims.ts";
import { createTask } from "./create-task.ts";
import { deleteOperations } from "./delete-task.ts";
import { editTask } from "./edit-task.ts";
import { findOperations } from "./find-tasks.ts";
import { joinOperations } from "./operation.ts";
import { readOperations } from "./read-tasks.ts";
import { statusOperations } from "./status.ts";

/** The operations that are run most. They stand apart so that a program can load them without the rest. */
export const taskOperations = joinOperations(
  { "tasks.create": createTask, "tasks.edit": editTask },
  deleteOperations,
  readOperations,
  findOperations,
  statusOperations,
  claimOperations,
  activityOperations,
);
