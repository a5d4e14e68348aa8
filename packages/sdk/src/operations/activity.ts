import { randomBytes } from "@openmates/crypto";
import { type Change, type ChangeOf, fail, type Position } from "@openmates/protocol";
import * as z from "zod/mini";
import type { AttachmentInput } from "../attachments/upload.ts";
import { about, asAssignee, count, deliveryId, flag, longText, optional, several, taskId } from "../input/fields.ts";
import { type CommentIntent, toUuid } from "../model/intents.ts";
import { attribute } from "../people/actor.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { type ActivityEntry, type ActivityPage, isActivity, presentEntry } from "../tasks/activity.ts";
import { resolveTask } from "../tasks/resolve.ts";
import { resolveComment } from "../tasks/resolve-comment.ts";
import { operation } from "./operation.ts";

function parseCursor(cursor: string): Position {
  const [, seq, index] =
    /^(\d{1,10})\.(\d{1,3})$/.exec(cursor) ?? fail("USAGE", "The cursor is not one that a listing gave.");
  return [Number(seq), Number(index)];
}

/** The entry of the comment that `changes` added, edited or deleted. */
async function commentEntry(view: ProjectView, changes: Change[]): Promise<ActivityEntry> {
  const { task, comment } = changes.find((change) => "comment" in change) as ChangeOf<"comment.delete">;
  await resolveTask(view, task);
  return presentEntry(view, (await view.comment(task, comment)) as LogEvent);
}

const entryId = () => about(z.string(), "The comment's id, or the start of it");

export const activityOperations = {
  "tasks.activity.list": operation({
    description: "List a task's comments and status changes, oldest first",
    access: "read",
    args: ["id"],
    input: () => ({
      id: taskId(),
      limit: count("At most this many"),
      cursor: optional(z.string(), "Go on from an earlier page's next_cursor"),
      newestFirst: flag("Start with the newest"),
    }),
    async run({ id, limit, cursor, newestFirst: reverse }, { project }): Promise<ActivityPage> {
      let beyond = cursor === undefined ? undefined : parseCursor(cursor);
      return (await project()).read(async (view) => {
        const entries: ActivityEntry[] = [];
        const names = new Map<string, string>();
        const range = { beyond, reverse, limit: limit && Math.min(limit + 1, 200) };
        for await (const event of view.log.eventsAndComments((await resolveTask(view, id)).id, range)) {
          if (!isActivity(event)) continue;
          if (entries.length === limit) return { entries, next_cursor: beyond?.join(".") ?? null };
          entries.push(await presentEntry(view, event, names));
          beyond = event.at;
        }
        return { entries, next_cursor: null };
      });
    },
  }),
  "tasks.activity.show": operation({
    description: "Show one comment in full",
    access: "read",
    args: ["id", "entry"],
    envelope: "entry",
    input: () => ({ id: taskId(), entry: entryId() }),
    async run({ id, entry }, { project }): Promise<ActivityEntry> {
      return (await project()).read(async (view) => {
        const task = await resolveTask(view, id);
        return presentEntry(view, (await view.comment(task.id, await resolveComment(view, task, entry))) as LogEvent);
      });
    },
  }),
  "tasks.activity.add": operation({
    description: "Comment on a task",
    access: "write",
    args: ["id"],
    envelope: "entry",
    input() {
      const content = z.object({ name: z.string(), data: z.any(), size: z.optional(z.number()) });
      const attachment = z.union([z.string(), content]) as z.ZodMiniType<AttachmentInput, AttachmentInput>;
      return {
        id: taskId(),
        message: optional(longText("message"), "The comment, in Markdown"),
        attach: optional(several(attachment), "Files to attach, of up to 1 GiB each"),
        asAssignee: asAssignee(),
        deliveryId: deliveryId(),
      };
    },
    async run({ id, message = "", attach = [], asAssignee, deliveryId }, context): Promise<ActivityEntry> {
      if (!message && attach.length === 0) fail("USAGE", "message is required.", { field: "message" });
      const project = await context.project();
      const once =
        deliveryId === undefined
          ? undefined
          : async (view: ProjectView) => ["comment", (await resolveTask(view, id)).id, deliveryId];
      async function intentFor(view: ProjectView, comment: string): Promise<CommentIntent> {
        const task = await resolveTask(view, id);
        const { actor, note } = attribute(task, context.caller, { asAssignee });
        return { type: "comment", task: task.id, comment, actor, content: { ...note, message } };
      }
      if (attach.length === 0) {
        return project.write({
          once,
          plan: async (view, newId) => [await intentFor(view, newId())],
          result: commentEntry,
        });
      }

      const { openSources, uploadSources } = await import("../attachments/upload.ts");
      const sources = await openSources(attach, context);
      // An empty write comes first, so that an outage, a wrong id or a repeated delivery shows before any upload.
      const first = await project.write<ActivityEntry | CommentIntent>({
        once,
        queue: false,
        plan: async () => [],
        result: (view, landed) =>
          landed.length > 0 ? commentEntry(view, landed) : intentFor(view, toUuid(randomBytes(16))),
      });
      if ("entry_id" in first) return first;
      const files = await uploadSources(sources, { subject: first.task, item: first.comment }, context);
      return project.write({ once, queue: false, plan: async () => [{ ...first, files }], result: commentEntry });
    },
  }),
  "tasks.activity.edit": operation({
    description: "Change the text of a comment of yours. It is marked as edited, and keeps its files",
    access: "write",
    args: ["id", "entry"],
    envelope: "entry",
    input: () => ({
      id: taskId(),
      entry: entryId(),
      message: about(longText("message"), "The new text, in Markdown"),
      messageBase: optional(
        longText("message", { blank: true }),
        "The text that yours started from. Edits made since are merged in, and a clash is refused",
      ),
      asAssignee: asAssignee(),
    }),
    run: async (input, context): Promise<ActivityEntry> =>
      (await import("../tasks/edit-comment.ts")).editComment(input, context),
  }),
  "tasks.activity.delete": operation({
    description: "Erase a comment, leaving a mark in its place",
    args: ["id", "entry"],
    envelope: "entry",
    input: () => ({ id: taskId(), entry: entryId() }),
    async run({ id, entry }, { project }): Promise<ActivityEntry> {
      return (await project()).write({
        async plan(view) {
          const task = await resolveTask(view, id);
          const comment = await resolveComment(view, task, entry);
          return [{ type: "change", change: { type: "comment.delete", task: task.id, comment } }];
        },
        result: commentEntry,
      });
    },
  }),
};
