import { fromHex, hashFields } from "@openmates/crypto";
import { type Status, subjectOf, type TaskId, withPresentNames } from "@openmates/protocol";
import { type Attachment, filesOf } from "../blobs/files.ts";
import type { Comment } from "../model/content.ts";
import { type CommentFacts, commentFactsSchema } from "../model/imported.ts";
import { toUuid } from "../model/intents.ts";
import { type Actor, presentActor } from "../people/actor.ts";
import type { Mention } from "../people/mentions.ts";
import { currentComment } from "../replica/comments.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";

/** A comment on a task, or a change of its status. Times are Unix seconds. */
export interface ActivityEntry extends Omit<Actor, "actor_type"> {
  /** Its UUID. */
  entry_id: string;
  /** The task that it belongs to. */
  task_id: TaskId;
  /** A comment, a change of status, or the mark that a deleted comment leaves. */
  kind: "comment" | "lifecycle_update" | "tombstone";
  /** What happened. */
  event_type: "created" | "status" | "comment_added" | "comment_deleted";
  /** A person, the built-in assistant, or another AI. `system` is reserved. */
  actor_type: Actor["actor_type"] | "system";
  /** The thread of the AI that wrote it. */
  thread_id: string | null;
  /** The status before a change of status. */
  previous_status: Status | null;
  /** The status after a change of status. */
  next_status: Status | null;
  /** The comment, in Markdown. Null for a change of status, a deleted comment, and one that cannot be read. */
  message: string | null;
  /** The members whom the comment names with `@`, if any. */
  mentions?: Mention[];
  /** The files that came with the comment. */
  attachments: Attachment[];
  /** When it was written. */
  created_at: number;
  /** Set on a comment that is this account's own words, or its AI's. */
  editable?: true;
  /** When the comment was last edited. It is left out if it never was. */
  edited_at?: number;
  /** The name of the person who last edited a comment of their AI's. */
  edited_by?: string;
  /** When the comment was deleted. */
  deleted_at: number | null;
  /** True while it waits in the outbox. */
  pending: boolean;
  /** An imported comment's original author and time. The actor is whoever imported it. */
  imported?: CommentFacts;
}

/** One page of a task's activity. */
export interface ActivityPage {
  /** The entries, in the order that was asked for. */
  entries: ActivityEntry[];
  /** Pass it as `cursor` for the next page. Null on the last one. */
  next_cursor: string | null;
}

export function isActivity(event: LogEvent): boolean {
  return event.lifecycle !== undefined || event.change.type === "comment.add";
}

/** False for words that their signer only brought in, such as an import's or a runner's. */
export const isWrittenHere = ({ origin }: { origin?: string | null }): boolean => !origin || origin === "agent";

/** Most texts name nobody, and load nothing for it. */
export async function mentionsOf(view: ProjectView, text: string, seq: number): Promise<Mention[]> {
  return text.includes("@") ? (await import("../people/mentions.ts")).mentionsIn(view, text, seq) : [];
}

/** A comment as it now reads, with the present names of those whom it mentions, or else the names of its files. */
export async function commentWords(view: ProjectView, event: LogEvent): Promise<{ text: string; files: string }> {
  const { content, edit } = await currentComment(view, event);
  if (!content?.message)
    return { text: "", files: (await filesOf(view, event)).map(({ attachment }) => attachment.name).join(", ") };
  const first = edit ? await view.open(event, "comment") : content;
  const mentions = importedFacts(first) ? [] : await mentionsOf(view, content.message, (edit ?? event).at[0]);
  return { text: withPresentNames(content.message, mentions), files: "" };
}

const importedFacts = (first: Comment | null | undefined): CommentFacts | undefined =>
  first?.imported ? commentFactsSchema().safeParse(first.imported).data : undefined;

/** Keeps `show` quick on a task whose newest comments were all deleted. */
const MOST_DELETED = 50;

/** A task's newest comments, oldest first, and whether earlier ones may be left out. */
export async function newestComments(
  view: ProjectView,
  task: TaskId,
  most: number,
): Promise<{ comments: ActivityEntry[]; more_comments: boolean }> {
  const [comments, names] = [[] as ActivityEntry[], new Map<string, string>()];
  let deleted = 0;
  for await (const event of view.comments(task, { reverse: true, limit: Math.min(most + 1, 200) })) {
    if (event.deleted ? ++deleted > MOST_DELETED : comments.length === most) return { comments, more_comments: true };
    if (!event.deleted) comments.unshift(await presentEntry(view, event, names));
  }
  return { comments, more_comments: false };
}

/** @param names - Remembers members' names from one call to the next. */
export async function presentEntry(
  view: ProjectView,
  event: LogEvent,
  names?: Map<string, string>,
): Promise<ActivityEntry> {
  const { change, lifecycle, deleted } = event;
  const { content: comment, edit } = await currentComment(view, event);
  const first = edit ? await view.open(event, "comment") : comment;
  const [seq] = (edit ?? event).at;
  const imported = importedFacts(first);
  const mentions = comment && !imported ? await mentionsOf(view, comment.message, seq) : [];
  const actor = await presentActor(view, event, names);
  const editedAt = deleted ? undefined : (edit?.time ?? imported?.edited_at);
  return {
    entry_id:
      "comment" in change ? change.comment : toUuid(fromHex(hashFields("lifecycle row", view.project, ...event.at))),
    task_id: subjectOf(change),
    kind: lifecycle ? "lifecycle_update" : deleted ? "tombstone" : "comment",
    event_type: lifecycle ? (lifecycle.from ? "status" : "created") : deleted ? "comment_deleted" : "comment_added",
    ...actor,
    thread_id: (first ?? (await view.open(event, "note")))?.thread ?? null,
    previous_status: lifecycle?.from ?? null,
    next_status: lifecycle?.to ?? null,
    message: comment?.message ?? null,
    ...(mentions.length > 0 && { mentions }),
    attachments: (await filesOf(view, event)).map(({ attachment }) => attachment),
    created_at: event.time,
    ...(comment && event.account === view.account && isWrittenHere(comment) && { editable: true }),
    ...(editedAt !== undefined && { edited_at: editedAt }),
    ...(edit && !deleted && actor.actor_identity && !edit.change.actor && { edited_by: actor.account_name }),
    deleted_at: deleted?.time ?? null,
    pending: view.pending !== null && seq > view.pending.seq,
    ...(imported && { imported }),
  };
}
