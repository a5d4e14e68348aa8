import { memoryOperations } from "./memory/operations.ts";

export const automationOperations = { ...memoryOperations };
