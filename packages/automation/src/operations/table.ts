import { joinOperations } from "@openmates/sdk";
import { deviceOperations } from "./devices.ts";
import { inboxOperations } from "./inbox.ts";
import { memoryOperations } from "./memory.ts";
import { ready } from "./ready.ts";
import { reviewOperations } from "./review.ts";
import { runOperations } from "./runs.ts";
import { scheduleOperations } from "./schedules.ts";
import { skillOperations } from "./skills.ts";
import { splitOperations } from "./split.ts";

/** This package's operations. They work on every device. Join them to the SDK's, and give its services `automationExtension`. */
export const automationOperations = joinOperations(
  { "tasks.ready": ready },
  inboxOperations,
  runOperations,
  reviewOperations,
  scheduleOperations,
  skillOperations,
  memoryOperations,
  splitOperations,
  deviceOperations,
);
