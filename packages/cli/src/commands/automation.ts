import type { Commands } from "../core/command.ts";
import { memoryCommands } from "./memory.ts";
import { scheduleCommands } from "./schedules.ts";
import { skillCommands } from "./skills.ts";

export const automationCommands: Commands = { ...memoryCommands, ...scheduleCommands, ...skillCommands };

export const AUTOMATION_GROUPS: Record<string, string> = {
  memory: "Keep what every agent should know about the project",
  schedules: "Repeat tasks, by the clock or from a webhook",
  skills: "Share instructions and scripts for agents",
};
