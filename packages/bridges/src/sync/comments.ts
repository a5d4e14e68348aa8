import { endOfEntry, type Intent, LIMITS, type Note, type ProjectView, presentEntry, shorten } from "@openmates/sdk";
import type { TicketComment } from "../tracker/service.ts";
import type { IdMaker, SyncedTask } from "./state.ts";

/** Well within what either service takes. */
const MOST_SENT_CHARACTERS = 40_000;

/** A comment that a bridge sent ends with its reference. That keeps it from being sent twice, and from coming back. */
const REFERENCE = /\(ref ([0-9a-f]{8})\)\W*$/;
/** With no signature before it, it is somebody's own, such as a commit's. */
const referenceIn = (text: string): string | undefined => (text.includes("—") ? REFERENCE.exec(text)?.[1] : undefined);
const referenceOf = (id: string): string => id.slice(0, 8);

export interface Outgoing {
  id: string;
  text: string;
  /** The entry that holds it. A notice has none. */
  seq?: number;
}

export function noteFrom(source: string, authors: (string | null)[]): Note {
  const known = [...new Set(authors)];
  const allKnown = known.length <= 100 && !known.includes(null);
  return { origin: "bridge", via: { source, authors: allKnown ? (known as string[]) : undefined } };
}

export function isOnTicket({ id }: Outgoing, comments: TicketComment[]): boolean {
  return comments.some(({ text }) => referenceIn(text) === referenceOf(id));
}

export async function incomingComments(
  view: ProjectView,
  task: string,
  comments: TicketComment[],
  { source, idOf }: { source: string; idOf: IdMaker },
): Promise<Intent[]> {
  const intents: Intent[] = [];
  const references = new Set<string>();
  for (const { id, text, author, createdAt } of comments) {
    const reference = referenceIn(text);
    // A later one with the same reference is somebody quoting it.
    if (reference && references.size < references.add(reference).size) continue;
    const comment = idOf("comment in", id);
    if (!text.trim() || (await view.comment(task, comment))) continue;
    const imported = { author: author.name, created_at: Math.floor(createdAt / 1000) };
    const content = { ...noteFrom(source, [author.id]), message: shorten(text, LIMITS.textBytes >> 2), imported };
    intents.push({ type: "comment", task, comment, content });
  }
  return intents;
}

export async function outgoingComments(
  view: ProjectView,
  { task, state }: SyncedTask,
  idOf: IdMaker,
): Promise<Outgoing[]> {
  const outgoing: Outgoing[] = [];
  const add = (name: string, text: string, author: string, seq?: number): void => {
    const id = idOf("comment out", task.id, name);
    outgoing.push({ id, seq, text: `${shorten(text, MOST_SENT_CHARACTERS)}\n\n— ${author} (ref ${referenceOf(id)})` });
  };
  for await (const event of view.comments(task.id, { beyond: endOfEntry(state.commentsUpTo) })) {
    const comment = await view.open(event, "comment");
    if (!comment?.message || comment.via?.source === state.source) continue;
    const entry = await presentEntry(view, event);
    add(entry.entry_id, comment.message, entry.imported?.author ?? entry.actor_display_name, event.at[0]);
  }
  if (state.notice) add(state.notice.id, state.notice.text, "OpenMates");
  return outgoing;
}
