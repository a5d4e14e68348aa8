import { type Inbox, inboxFields, joinOperations, operation, optional, several } from "@openmates/sdk";
import * as z from "zod/mini";
import type { InboxArrivals } from "../inbox/wait.ts";
import { deviceOperations } from "./devices.ts";
import { memoryOperations } from "./memory.ts";
import { ready } from "./ready.ts";
import { reviewOperations } from "./review.ts";
import { runOperations } from "./runs.ts";
import { scheduleOperations } from "./schedules.ts";
import { skillOperations } from "./skills.ts";
import { splitOperations } from "./split.ts";

const inbox = operation({
  description: "List what waits for you in all your projects: reviews, questions, news and overdue work",
  access: "read",
  input: inboxFields,
  run: async (input, context): Promise<Inbox> => (await import("../inbox/list.ts")).listInbox(input, context),
});

const waitForInbox = operation({
  description: "Wait until the inbox has something unread that you have not seen",
  access: "read",
  input: () => ({ seen: optional(several(z.string()), "From the last call. Without it, this returns at once") }),
  run: async (input, context): Promise<InboxArrivals> =>
    (await import("../inbox/wait.ts")).waitForInbox(input, context),
});

/** This package's operations. They work on every device. Join them to the SDK's, and give its services `automationExtension`. */
export const automationOperations = joinOperations(
  { "tasks.ready": ready, inbox, "inbox.wait": waitForInbox },
  runOperations,
  reviewOperations,
  scheduleOperations,
  skillOperations,
  memoryOperations,
  splitOperations,
  deviceOperations,
);
