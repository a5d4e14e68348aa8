import { fromHex, hashFields } from "@openmates/crypto";
import { type ActiveAi, AI_NAMES, aiType, type Status, subjectOf } from "@openmates/protocol";
import { type Attachment, filesOf } from "../blobs/files.ts";
import { type CommentFacts, commentFactsSchema } from "../model/imported.ts";
import { toUuid } from "../model/intents.ts";
import { memberName } from "../people/roster.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";

export interface ActivityEntry {
  entry_id: string;
  task_id: string;
  kind: "comment" | "lifecycle_update" | "tombstone";
  event_type: "created" | "status" | "comment_added" | "comment_deleted";
  actor_type: "user" | "openmates" | "external_ai" | "system";
  actor_identity: ActiveAi | null;
  actor_display_name: string;
  /** The account that signed it, which for an AI is the one that it acted for. */
  account_id: string;
  account_name: string;
  /** The AI's thread. */
  thread_id: string | null;
  previous_status: Status | null;
  next_status: Status | null;
  /** Null for a lifecycle row, a deleted comment, and a comment that cannot be read. */
  message: string | null;
  attachments: Attachment[];
  created_at: number;
  deleted_at: number | null;
  pending: boolean;
  /** An imported comment's original author and time. The actor is whoever imported it. */
  imported?: CommentFacts;
}

export function isActivity(event: LogEvent): boolean {
  return event.lifecycle !== undefined || event.change.type === "comment.add";
}

/** @param names - Remembers members' names from one call to the next. */
export async function presentEntry(
  view: ProjectView,
  event: LogEvent,
  names = new Map<string, string>(),
): Promise<ActivityEntry> {
  const { change, lifecycle, deleted, account } = event;
  const actor = ("actor" in change && change.actor) || null;
  const comment = await view.open(event, "comment");
  const name = names.get(account) ?? (await memberName(view, account));
  names.set(account, name);
  const imported = comment?.imported ? commentFactsSchema().safeParse(comment.imported).data : undefined;
  return {
    entry_id:
      "comment" in change ? change.comment : toUuid(fromHex(hashFields("lifecycle row", view.project, ...event.at))),
    task_id: subjectOf(change),
    kind: lifecycle ? "lifecycle_update" : deleted ? "tombstone" : "comment",
    event_type: lifecycle ? (lifecycle.from ? "status" : "created") : deleted ? "comment_deleted" : "comment_added",
    actor_type: actor ? aiType(actor) : "user",
    actor_identity: actor,
    actor_display_name: actor ? AI_NAMES[actor] : name,
    account_id: account,
    account_name: name,
    thread_id: (comment ?? (await view.open(event, "note")))?.thread ?? null,
    previous_status: lifecycle?.from ?? null,
    next_status: lifecycle?.to ?? null,
    message: comment?.message ?? null,
    attachments: (await filesOf(view, event)).map(({ attachment }) => attachment),
    created_at: event.time,
    deleted_at: deleted?.time ?? null,
    pending: view.pending !== null && event.at[0] > view.pending.seq,
    ...(imported && { imported }),
  };
}
