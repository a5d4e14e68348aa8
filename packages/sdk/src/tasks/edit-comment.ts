import { fail, rowKey } from "@openmates/protocol";
import type { CommentEditIntent } from "../model/intents.ts";
import { type Attribution, attribute } from "../people/actor.ts";
import { commentAuthors } from "../people/authors.ts";
import type { Context } from "../project/context.ts";
import { currentComment } from "../replica/comments.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { type ActivityEntry, isWrittenHere, presentEntry } from "./activity.ts";
import { resolveTask } from "./resolve.ts";
import { resolveComment } from "./resolve-comment.ts";

interface CommentEditRequest {
  id: string;
  entry: string;
  message: string;
  messageBase?: string;
  asAssignee?: boolean;
}

/** The rules see only accounts and AIs. Threads, agents' shells and imported words are sealed, so they are checked here. */
async function requireEditable(view: ProjectView, added: LogEvent, { actor, note }: Attribution): Promise<void> {
  if (added.account !== view.account) fail("FORBIDDEN", "Only its author can edit a comment.");
  const authors = await commentAuthors(view, added);
  if (!authors.every(isWrittenHere))
    fail("FORBIDDEN", "This comment came from elsewhere, so its words are not yours to edit.");
  if (note?.origin !== "agent") return;
  const isOwn = authors.every(
    ({ ai, thread, origin }) => origin === "agent" && ai === (actor ?? null) && thread === (note.thread ?? null),
  );
  if (!isOwn) fail("FORBIDDEN", "An AI can edit only its own comments, from the thread that wrote them.");
}

export async function editComment(request: CommentEditRequest, context: Context): Promise<ActivityEntry> {
  const { id, entry, message: to, messageBase, asAssignee } = request;
  const project = await context.project();
  async function intentFor(view: ProjectView): Promise<CommentEditIntent> {
    const task = await resolveTask(view, id);
    const comment = await resolveComment(view, task, entry);
    const added = (await view.comment(task.id, comment)) as LogEvent;
    if (added.deleted) fail("ENTRY_NOT_FOUND", "That comment has been deleted.");
    const { actor, note } = attribute(task, context.caller, { asAssignee });
    await requireEditable(view, added, { actor, note });
    if (actor && !(await view.log.row(rowKey.comment(task.id, comment)))?.ai)
      fail("FORBIDDEN", "An AI cannot edit a comment from before the project's upgrade. Add a new one.");
    const from = messageBase ?? (await currentComment(view, added)).content?.message ?? "";
    return { type: "comment-edit", task: task.id, comment, message: { from, to }, actor, note };
  }
  // An edit that would be refused must not upgrade the project.
  const { task, comment } = await project.read(intentFor);
  await project.requireRules(2, "Editing a comment");
  return project.write({
    plan: async (view) => [await intentFor(view)],
    result: async (view) => presentEntry(view, (await view.comment(task, comment)) as LogEvent),
  });
}
