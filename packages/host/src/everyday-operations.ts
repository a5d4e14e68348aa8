import { ready } from "@openmates/automation/operations/ready";
import { taskOperations } from "@openmates/sdk";

/** The part of `operations` that the CLI loads at every start. */
export const everydayOperations = { ...taskOperations, "tasks.ready": ready };
