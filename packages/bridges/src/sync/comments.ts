import {
  currentComment,
  editedSince,
  endOfEntry,
  type Intent,
  LIMITS,
  type LogEvent,
  type Note,
  type ProjectView,
  presentEntry,
  shorten,
} from "@openmates/sdk";
import type { TicketComment } from "../tracker/service.ts";
import type { IdMaker, SyncedTask } from "./state.ts";

/** Well within what either service takes. */
const MOST_SENT_CHARACTERS = 40_000;

const LEAVE_OPEN = "Leave your answer unresolved until the work goes on. A resolved one cannot be read.";

/** A comment that a bridge sent ends with its reference. That keeps it from being sent twice, and from coming back. */
const REFERENCE = /\(ref ([0-9a-f]{8})\)\W*$/;
/** With no signature before it, it is somebody's own, such as a commit's. */
const referenceIn = (text: string): string | undefined => (text.includes("—") ? REFERENCE.exec(text)?.[1] : undefined);
export const referenceOf = (id: string): string => id.slice(0, 8);
export const referencesIn = (comments: TicketComment[]): string[] =>
  comments.flatMap(({ text }) => referenceIn(text) ?? []);

export interface Outgoing {
  id: string;
  text: string;
  /** The entry that holds it. A notice has none. */
  seq?: number;
  /** For an edit: the ids under which its earlier versions would have been sent. */
  corrects?: string[];
  /** The task waits for an answer to it. */
  asks?: boolean;
}

export function noteFrom(source: string, authors: (string | null)[]): Note {
  const known = [...new Set(authors)];
  const allKnown = known.length <= 100 && !known.includes(null);
  return { origin: "bridge", via: { source, authors: allKnown ? (known as string[]) : undefined } };
}

/** An edit goes only where its comment went: what was said before the task was published stays here. */
export function isMissingFrom({ id, corrects }: Outgoing, references: Set<string>): boolean {
  return !references.has(referenceOf(id)) && (corrects?.some((other) => references.has(referenceOf(other))) ?? true);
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
  hidesResolved: boolean,
): Promise<Outgoing[]> {
  const outgoing: Outgoing[] = [];
  const idFor = (name: string): string => idOf("comment out", task.id, name);
  const add = (name: string, text: string, author: string, more?: Partial<Outgoing>): void => {
    const id = idFor(name);
    const hint = more?.asks && hidesResolved ? `\n\n${LEAVE_OPEN}` : "";
    outgoing.push({
      ...more,
      id,
      text: `${shorten(text, MOST_SENT_CHARACTERS)}${hint}\n\n— ${author} (ref ${referenceOf(id)})`,
    });
  };
  async function addComment(event: LogEvent, isNew: boolean): Promise<void> {
    const { content, edit } = await currentComment(view, event);
    if (!content?.message || content.via?.source === state.source) return;
    const { entry_id, imported, actor_display_name, actor_identity, edited_by } = await presentEntry(view, event);
    const nameOf = (version: number): string => (version > 1 ? `${entry_id} ${version}` : entry_id);
    const base = edit?.change.base ?? 0;
    const author = imported?.author ?? actor_display_name + (edited_by ? `, edited by ${edited_by}` : "");
    add(nameOf(base + 1), isNew ? content.message : `Edited, and now reads:\n\n${content.message}`, author, {
      seq: (edit ?? event).at[0],
      asks: task.status === "blocked" && (!!actor_identity || content.message === task.card.blocked?.text),
      corrects: isNew ? undefined : Array.from({ length: base }, (_, index) => idFor(nameOf(index + 1))),
    });
  }
  for (const id of await editedSince(view, task.id, state.commentsUpTo)) {
    const event = await view.comment(task.id, id);
    if (event && event.at[0] <= state.commentsUpTo) await addComment(event, false);
  }
  for await (const event of view.comments(task.id, { beyond: endOfEntry(state.commentsUpTo) }))
    await addComment(event, true);
  if (state.notice) add(state.notice.id, state.notice.text, "OpenMates", { asks: state.notice.asks });
  return outgoing;
}
