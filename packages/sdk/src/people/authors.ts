import type { ActiveAi } from "@openmates/protocol";
import type { Note } from "../model/content.ts";
import type { Values } from "../model/merge-fields.ts";
import type { TaskSummary } from "../model/summary.ts";
import { INSTRUCTIONS, TEXT_FIELDS, type TextField, textOf } from "../model/task-text.ts";
import { commentVersions } from "../replica/comments.ts";
import type { LogEvent } from "../replica/log.ts";
import { type ProjectView, versionWritten } from "../replica/view.ts";
import { untrustedBrowsers } from "./browser-trust.ts";
import { removedDevices, signedByAny } from "./removed-devices.ts";
import { ownAccounts } from "./successors.ts";

/** Who wrote some text. Only `account` and `device` are proven. The signer states the rest, so it may only lower trust. */
export interface Author {
  account: string;
  /** The one that signed. Null where a record names its sources by account alone. */
  device: string | null;
  /** The AI that wrote it for that account, and its thread. */
  ai: ActiveAi | null;
  thread: string | null;
  /** Set when the signer did not write it: `agent`, `import`, `bridge`, `webhook`, `restore`, or `unknown`. */
  origin: string | null;
  via?: Note["via"];
}

/** A field that never held anything has no entry. */
export type FieldAuthors = Partial<Record<TextField, Author[]>>;

/** @param note - The event's note or comment. Null if it cannot be read, which leaves its origin unknown. */
export async function authorOf(view: ProjectView, event: LogEvent, note: Note | null | undefined): Promise<Author> {
  const { account, change, at } = event;
  const device = await view.log.deviceAt(at[0]);
  const ai = ("actor" in change && change.actor) || null;
  const origin = note === null ? "unknown" : (note?.origin ?? (ai && "agent"));
  return { account, device, ai, thread: note?.thread ?? null, origin, ...(note?.via && { via: note.via }) };
}

/** All who have a hand in a comment. Mending a word of it does not vouch for the rest, so earlier authors stay. */
export async function commentAuthors(view: ProjectView, added: LogEvent): Promise<Author[]> {
  const authors = new Map<string, Author>();
  for await (const event of commentVersions(view, added)) {
    const author = await authorOf(view, event, await view.open(event, "comment"));
    authors.set(JSON.stringify(author), author);
  }
  return [...authors.values()];
}

/** Makes the test of whether a device speaks for its account here. A removed one and an untrusted browser do not. */
export async function deviceCheck(view: ProjectView): Promise<(signer: Pick<Author, "account" | "device">) => boolean> {
  const [removed, browsers] = [await removedDevices(view), await untrustedBrowsers(view)];
  return (signer) => !signedByAny(removed, signer) && !signedByAny(browsers, signer);
}

/** Makes the test of whether the person behind this account wrote something themselves. */
export async function ownWordsCheck(view: ProjectView): Promise<(author: Author) => boolean> {
  const [speaksFor, own] = [await deviceCheck(view), await ownAccounts(view)];
  return (author) => own.includes(author.account) && author.origin === null && speaksFor(author);
}

/** One change of a field's text. */
export interface FieldEdit {
  field: TextField;
  /** What consent is given to. Undefined if the field was cleared. */
  words: string | undefined;
  /** All who have a hand in the field after it. */
  authors: Author[];
}

interface Lineage {
  text: string;
  authors: Map<string, Author>;
  /** The authors of text that was since cleared, each with the last version that held their text. */
  former: Map<string, [Author, version: number]>;
}

const isEmpty = (value: unknown): boolean => !value || (Array.isArray(value) && value.length === 0);

/** The version that a merged edit started from. One that names none may still say which edits it collided with. */
function startOf(note: Note | null | undefined, field: TextField): number | undefined {
  const replaced = note?.replaced?.filter((edit) => edit.field === field).map(({ version }) => version - 1) ?? [];
  return note?.from?.[field] ?? (replaced.length > 0 ? Math.min(...replaced) : undefined);
}

/**
 * The changes of a task's text up to its `version`, oldest first. An edit inherits the authors of the version that it
 * started from, because mending a word of someone's text does not vouch for the rest. Whoever clears a field is its
 * only author afterwards.
 */
export async function* fieldEdits(
  view: ProjectView,
  task: Pick<TaskSummary, "id" | "version">,
): AsyncGenerator<FieldEdit> {
  const fields = new Map<TextField, Lineage>();
  for await (const event of view.log.events(task.id, { limit: Math.min(task.version, 200) })) {
    const version = versionWritten(event.change);
    const [card, body] = [await view.open(event, "card"), await view.open(event, "body")];
    const note = card || body ? await view.open(event, "note") : undefined;
    for (const field of TEXT_FIELDS) {
      const content: Values | null | undefined = field === "description" ? body : card;
      if (!content) continue;
      const [value, { part, words }] = [content[field], textOf(field)];
      const text = isEmpty(value) ? "" : JSON.stringify(part?.(value) ?? value);
      if (text === (fields.get(field)?.text ?? "")) continue;
      const { authors, former }: Omit<Lineage, "text"> = fields.get(field) ?? { authors: new Map(), former: new Map() };
      fields.set(field, { text, authors, former });
      // A merge that leaves nothing is not its signer's doing alone, so the earlier authors stay.
      if (!text && note?.from?.[field] === undefined) {
        for (const [key, author] of authors) former.set(key, [author, version - 1]);
        authors.clear();
      }
      const start = text ? (startOf(note, field) ?? version) : version;
      for (const [key, [author, last]] of former) if (last >= start) authors.set(key, author);
      const author = await authorOf(view, event, note);
      if (text || INSTRUCTIONS.includes(field)) authors.set(JSON.stringify(author), author);
      yield {
        field,

        words: text ? words(value) : undefined,
        authors: [...authors.values()],
      };
    }
    if (version >= task.version) break;
  }
}

/** Each field's authors at the task's `version`. */
export async function fieldAuthors(
  view: ProjectView,
  task: Pick<TaskSummary, "id" | "version">,
): Promise<FieldAuthors> {
  const found: FieldAuthors = {};
  for await (const { field, authors } of fieldEdits(view, task)) found[field] = authors;
  return found;
}
