import { withPresentNames } from "@openmates/protocol/vocabulary";
import type { ActivityEntry } from "@openmates/sdk";
import { Pencil, Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { canWrite, isOwner } from "../data/projects.ts";
import { act, call, useQuery } from "../data/query.ts";
import { Saving } from "../data/saving.ts";
import { confirmLoss } from "../ui/dialog.tsx";
import { editorOf } from "../ui/document.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Avatar, StatusIcon } from "../ui/marks.tsx";
import { IconButton, More, Problem, Time } from "../ui/parts.tsx";
import { STATUS_NAMES } from "../ui/vocabulary.ts";
import { Composer } from "./composer.tsx";
import { Files } from "./files.tsx";

const FIRST_ENTRIES = 50;

export function Actor(by: Pick<ActivityEntry, "actor_identity" | "actor_display_name" | "account_name">): JSX.Element {
  return (
    <span>
      <strong>{by.actor_identity ? by.actor_display_name : by.account_name}</strong>
      {by.actor_identity && <span class="muted"> for {by.account_name}</span>}
    </span>
  );
}

function Event({ entry }: { entry: ActivityEntry }): JSX.Element {
  const { next_status: status, event_type: type } = entry;
  const change = status && (type === "created" ? "created it" : `moved it to ${STATUS_NAMES[status]}`);
  return (
    <li class="event">
      {status ? <StatusIcon status={status} /> : <Trash2 />}
      <span>
        <Actor {...entry} /> {change ?? "wrote a comment that was deleted"} · <Time at={entry.created_at} />
      </span>
    </li>
  );
}

async function erase({ task_id: id, entry_id: entry }: ActivityEntry): Promise<void> {
  const text = "Its text and files are erased for every member.";
  if (await confirmLoss("Delete this comment?", text)) await act("tasks.activity.delete", { id, entry });
}

function Comment({ entry, mine }: { entry: ActivityEntry; mine: boolean }): JSX.Element {
  const { message, attachments, actor_identity: ai, task_id: id, entry_id, edited_at, edited_by } = entry;
  const shown = withPresentNames(message ?? "", entry.mentions);
  const [editor, edit] = editorOf({
    id: `${entry_id} ${id}`,
    name: "comment",
    mentions: true,
    text: shown,
    save(typed, base) {
      // The stored text may name a member by an earlier name.
      const messageBase = base === shown ? (message ?? "") : base;
      return call("tasks.activity.edit", { id, entry: entry_id, message: typed, messageBase });
    },
  });
  return (
    <li class="stack raised comment">
      <header>
        <Avatar name={entry.actor_display_name} ai={!!ai} />
        <Actor {...entry} />
        <Time at={entry.created_at} />
        {edited_at !== undefined && (
          <span class="muted">
            · edited {edited_by && `by ${edited_by} `}
            <Time at={edited_at} />
          </span>
        )}
        {entry.imported && <span class="chip">Imported</span>}
        {entry.pending && <span class="chip warn">Queued</span>}
        <span class="grow" />
        {canWrite.value && entry.editable && !editor && (
          <IconButton icon={Pencil} class="on-hover" label="Edit the comment" onClick={edit} />
        )}
        {canWrite.value && (mine || isOwner.value) && (
          <IconButton icon={Trash2} class="on-hover" label="Delete the comment" onClick={() => erase(entry)} />
        )}
      </header>
      {editor ?? (message && <Markdown text={shown} />)}
      {message === null && attachments.length === 0 && <p class="muted">This comment cannot be read.</p>}
      {attachments.length > 0 && <Files task={entry.task_id} files={attachments} />}
    </li>
  );
}

/** `before` holds the entries that were on show when it was sent. */
const pendingComments = new Saving<{ task: string; message: string; before: Set<string> }>();

function Sending({ message }: { message: string }): JSX.Element {
  return (
    <li class="stack raised comment sending">
      <header>
        <span class="chip">Sending…</span>
      </header>
      <Markdown text={message} />
    </li>
  );
}

export function Activity({ id }: { id: string }): JSX.Element {
  const [limit, setLimit] = useState(FIRST_ENTRIES);
  const { data, error, revision } = useQuery("tasks.activity.list", { id, limit, newestFirst: true }, { keep: true });
  const me = useQuery("projects.members", {}, { lazy: true }).data?.members.find(({ you }) => you)?.account_id;
  const entries = data?.entries.toReversed() ?? [];
  // The news of a comment can come before the answer to the call that sent it.
  const sending = pendingComments
    .after(revision)
    .filter(
      ({ task, message, before }) =>
        task === id &&
        !entries.some((entry) => !before.has(entry.entry_id) && entry.message?.trim() === message.trim()),
    );
  const post = (message: string): Promise<boolean> => {
    const before = new Set(entries.map(({ entry_id }) => entry_id));
    return pendingComments.show([{ task: id, message, before }], act("tasks.activity.add", { id, message }));
  };
  return (
    <>
      <Problem error={error} />
      <More when={data?.next_cursor} class="small" text="Show earlier activity" onClick={() => setLimit(limit * 3)} />
      <ol class="stack timeline">
        {entries.map((entry) =>
          entry.kind === "comment" ? (
            <Comment key={entry.entry_id} entry={entry} mine={entry.account_id === me} />
          ) : (
            <Event key={entry.entry_id} entry={entry} />
          ),
        )}
        {sending.map(({ message }) => (
          <Sending key={message} message={message} />
        ))}
      </ol>
      {canWrite.value && <Composer id={id} post={post} />}
    </>
  );
}
