import { count, type Inbox, joinOperations, operation } from "@openmates/sdk";
import { deviceOperations } from "./devices.ts";
import { memoryOperations } from "./memory.ts";
import { ready } from "./ready.ts";
import { reviewOperations } from "./review.ts";
import { runOperations } from "./runs.ts";
import { scheduleOperations } from "./schedules.ts";
import { skillOperations } from "./skills.ts";
import { splitOperations } from "./split.ts";

const inbox = operation({
  description: "List what waits for you in all your projects: reviews, questions and overdue work",
  access: "read",
  input: () => ({ limit: count("At most this many") }),
  run: async (input, context): Promise<Inbox> => (await import("../inbox/list.ts")).listInbox(input, context),
});

/** This package's operations. They work on every device. Join them to the SDK's, and give its services `automationExtension`. */
export const automationOperations = joinOperations(
  { "tasks.ready": ready, inbox },
  runOperations,
  reviewOperations,
  scheduleOperations,
  skillOperations,
  memoryOperations,
  splitOperations,
  deviceOperations,
);
