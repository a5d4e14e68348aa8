import { lazy } from "@openmates/protocol";
import * as z from "zod/mini";
import type { Feed } from "../inbox/feed.ts";
import type { MarkedTasks } from "../inbox/mark.ts";
import { count, date, flag, optional, several, taskIds } from "../input/fields.ts";
import { operation } from "./operation.ts";

const FEED_TASKS = 50;

/** The inputs of `inbox`. */
export const inboxFields = lazy(() => ({
  limit: count("At most this many"),
  all: flag("Also what is snoozed, and reviews that were asked of others"),
}));

const marking = () => import("../inbox/mark.ts");

function following(on: boolean, description: string) {
  return operation({
    description,
    args: ["id"],
    input: () => ({ id: taskIds() }),
    run: async ({ id }, context): Promise<MarkedTasks> => (await marking()).setFollowing(id, on, context),
  });
}

/** `inbox` itself is `automation`'s, which adds the entries of runs. */
export const attentionOperations = {
  "inbox.read": operation({
    description: "Mark what the inbox has on a task as read",
    args: ["id"],
    input: () => ({
      id: optional(several(z.string()), "One or more tasks"),
      all: flag("Everything, in all your projects"),
    }),
    run: async (input, context): Promise<MarkedTasks> => (await marking()).markRead(input, context),
  }),
  "inbox.snooze": operation({
    description: "Take a task out of the inbox for a while",
    args: ["id"],
    input: () => ({ id: taskIds(), until: optional(date(), "When it comes back (default: in a day), or now") }),
    run: async (input, context): Promise<MarkedTasks> => (await marking()).snooze(input, context),
  }),
  "tasks.follow": following(true, "Hear of a task's comments and changes in your inbox"),
  "tasks.unfollow": following(false, "Stop hearing of a task, until you are named, are given it or comment"),
  feed: operation({
    description: "Tell what happened in your projects, by task",
    access: "read",
    input: () => ({
      since: optional(date(), "From when: yesterday, monday, 3d or a date (default: the last 24 hours)"),
      by: optional(z.string(), "Only what this member or AI did"),
      limit: count(`At most this many tasks (default ${FEED_TASKS})`),
    }),
    run: async ({ limit = FEED_TASKS, ...input }, context): Promise<Feed> =>
      (await import("../inbox/feed.ts")).readFeed({ ...input, limit }, context),
  }),
};
