import { type Inbox, inboxFields, operation, optional, several } from "@openmates/sdk";
import * as z from "zod/mini";
import type { InboxArrivals } from "../inbox/wait.ts";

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

export const inboxOperations = { inbox, "inbox.wait": waitForInbox };
