import {
  about,
  flag,
  moveFields,
  type OneOrMany,
  operation,
  optional,
  several,
  type Task,
  taskId,
} from "@openmates/sdk";
import * as z from "zod/mini";
import type { ApprovedTask, LandingQueue } from "../results/landing.ts";
import type { LineComment, Preview, Review } from "../results/review.ts";
import { messageField } from "./fields.ts";

const verdicts = () => import("../review/verdicts.ts");
const orders = () => import("../review/orders.ts");

export const reviewOperations = {
  "tasks.review": operation({
    description: "Show submitted work: its verification report, its changes and the check's output",
    agentShell: ["id", "diff", "sinceApproval", "retry", "also"],
    args: ["id"],
    input: () => ({
      id: taskId(),
      diff: flag("Include the whole diff"),
      sinceApproval: flag("Include the diff of what has changed since the last approval"),
      retry: flag("Make the report again"),
      also: optional(several(z.string()), "Another task whose report to make again"),
    }),
    run: async (input, context): Promise<Review> => (await import("../review/show.ts")).review(input, context),
  }),
  "tasks.annotate": operation({
    description: "Comment on a line of the diff under review. The agent gets it when the work is sent back",
    agentShell: ["id", "place", "message", "removed", "commit"],
    args: ["id", "place"],
    input: () => ({
      id: taskId(),
      place: about(z.string(), "The file, and the line's number in it, such as src/app.ts:14"),
      message: messageField("The comment, in Markdown"),
      removed: flag("It is a line that the work removes, by its number in the old file"),
      commit: optional(z.string(), "Refuse unless this is the commit under review"),
    }),
    run: async (input, context): Promise<LineComment> =>
      (await import("../review/annotate.ts")).annotate(input, context),
  }),
  "tasks.preview": operation({
    description: "Serve a run's work on this computer, in the sandbox, for as long as it awaits review",
    args: ["id"],
    input: () => ({
      id: taskId(),
      follow: flag("Start none, and wait for the end of the one that this program started"),
      stop: flag("End the one that this program started"),
    }),
    run: async (input, context): Promise<Preview> => (await import("../review/preview.ts")).preview(input, context),
  }),
  "tasks.approve": operation({
    description: "Accept submitted work. A run's work is merged, and that finishes the task",
    args: ["id"],
    envelope: "task",
    input: () => ({
      ...moveFields(),
      commit: optional(z.string(), "Refuse unless this is the commit to merge"),
      skipMerge: flag("Finish the task and leave its branch unmerged"),
    }),
    async run(input, context): Promise<OneOrMany<ApprovedTask>> {
      if (!input.skipMerge) await (await import("../review/moved-branch.ts")).refuseMovedBranches(input.id, context);
      return (await verdicts()).approve(input, context);
    },
  }),
  "tasks.queue": operation({
    description: "List approved work that has yet to land, and what each waits for",
    agentShell: [],
    input: () => ({ retry: flag("Check paused work again now, though its base has not changed") }),
    run: async (input, context): Promise<LandingQueue> =>
      (await import("../review/landing.ts")).listQueue(input, context),
  }),
  "tasks.reject": operation({
    description: "Send submitted work back to in_progress, and say why",
    args: ["id"],
    envelope: "task",
    input: () => ({ ...moveFields(), message: messageField("What must change") }),
    run: async (input, context): Promise<OneOrMany<Task>> => (await verdicts()).reject(input, context),
  }),
  "tasks.publish": operation({
    description: "Push a run's work and open its pull request before approval. Its title and summary go unencrypted",
    args: ["id"],
    input: () => ({ id: taskId(), commit: optional(z.string(), "Refuse unless this is the commit to push") }),
    run: async (input, context): Promise<Review> => (await orders()).orderPublishing(input, context),
  }),
  "tasks.include": operation({
    description: "Add a file that was left out to a run's work, which makes a new commit to review",
    args: ["id", "file"],
    input: () => ({
      id: taskId(),
      file: about(several(z.string()), "A path that the review names as left out"),
      commit: optional(z.string(), "Refuse unless this is the commit to add it to"),
    }),
    run: async (input, context): Promise<Review> => (await orders()).orderIncluding(input, context),
  }),
};
