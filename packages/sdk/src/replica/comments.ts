import type { ChangeOf } from "@openmates/protocol";
import type { Comment } from "../model/content.ts";
import type { CommentEdit, LogEvent } from "./log.ts";
import type { ProjectView } from "./view.ts";

/** A comment as it now reads. */
export interface CurrentComment {
  /** Null if it is deleted or cannot be read, and undefined if the event is no comment. */
  content: Comment | null | undefined;
  /** The edit that left it so. */
  edit?: CommentEdit;
}

/** Use this for a comment's text: `view.open` gives only the version that one event wrote. */
export async function currentComment(view: ProjectView, event: LogEvent | undefined): Promise<CurrentComment> {
  if (!event || !("comment" in event.change)) return { content: undefined };
  const edit = await view.log.lastEdit(event.change.task, event.change.comment);
  return { content: await view.open(edit ?? event, "comment"), edit };
}

/** The event that added a comment, and then each of its edits. */
export async function* commentVersions(view: ProjectView, added: LogEvent): AsyncGenerator<LogEvent> {
  yield added;
  if ("comment" in added.change) yield* view.log.edits(added.change.task, added.change.comment);
}

/** The event that wrote the version on which an edit builds. */
export async function versionBefore(
  view: ProjectView,
  { task, comment, base }: ChangeOf<"comment.edit">,
): Promise<LogEvent> {
  return ((await view.log.lastEdit(task, comment, base)) ?? (await view.comment(task, comment))) as LogEvent;
}

/** The ids of a task's comments that were edited after entry `seq`. */
export async function editedSince(view: ProjectView, task: string, seq: number): Promise<Set<string>> {
  const ids = new Set<string>();
  for await (const { at, change } of view.log.edits(task)) if (at[0] > seq) ids.add(change.comment);
  return ids;
}
