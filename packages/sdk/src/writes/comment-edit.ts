import { fail } from "@openmates/protocol";
import type { CommentEditIntent } from "../model/intents.ts";
import { mergeText } from "../model/merge.ts";
import { currentComment } from "../replica/comments.ts";
import { versionWritten } from "../replica/view.ts";
import type { Draft } from "./draft.ts";

/** A clash is refused, not settled: earlier versions are shown nowhere, so the losing text would be gone. */
export async function addCommentEdit(draft: Draft, intent: CommentEditIntent): Promise<void> {
  const { task, comment, actor, note } = intent;
  const added = await draft.replica.comment(task, comment);
  if (!added || added.deleted) fail("ENTRY_NOT_FOUND", `There is no comment ${comment}. It may have been deleted.`);
  const { content, edit } = await currentComment(draft.replica, added);
  const { text: message, collided } = await mergeText(content?.message ?? "", intent.message);
  if (collided) fail("VERSION_CONFLICT", "The same lines of this comment have been edited elsewhere.");
  if (message === content?.message) return;
  await draft.addSealed(
    { type: "comment.edit", task, comment, base: versionWritten((edit ?? added).change), actor },
    { comment: { ...content, thread: note?.thread, origin: note?.origin, message } },
  );
}
