import { memoryOperations } from "./memory/operations.ts";
import { scheduleOperations } from "./schedules/operations.ts";
import { skillOperations } from "./skills/operations.ts";

export const automationOperations = { ...memoryOperations, ...scheduleOperations, ...skillOperations };
