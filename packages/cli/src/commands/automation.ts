import type { Commands } from "../command.ts";
import { memoryCommands } from "./memory.ts";

export const automationCommands: Commands = { ...memoryCommands };

export const AUTOMATION_GROUPS: Record<string, string> = {
  memory: "Keep what every agent should know about the project",
};
