import type { ActiveAi } from "@openmates/protocol";
import type { LogEvent } from "../replica/log.ts";
import { type Replica, versionWritten } from "../replica/replica.ts";
import type { Card, Note } from "./content.ts";
import { isRemoved, removedDevices } from "./removed-devices.ts";
import type { TaskSummary } from "./summary.ts";

/** Who wrote some text. `account` and `device` are proven; the rest is the signer's own word, so it can only lower trust. */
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

/** The free text on a card. Ticking a criterion or changing a priority writes none. */
const CARD_TEXT = {
  title: (card) => card.title,
  labels: (card) => card.labels,
  criteria: (card) => card.criteria?.map(({ text }) => text),
  blocked: (card) => card.blocked,
  link: (card) => card.link,
  pullRequestUrl: (card) => card.pullRequestUrl,
} satisfies Record<string, (card: Card) => unknown>;

export type TextField = keyof typeof CARD_TEXT | "description";

/** A field that never held anything has no entry. */
export type FieldAuthors = Partial<Record<TextField, Author[]>>;

/** @param note - The event's note or comment. Null if it cannot be read, which leaves its origin unknown. */
export async function authorOf(view: Replica, event: LogEvent, note: Note | null | undefined): Promise<Author> {
  const { account, change, at } = event;
  const device = await view.log.deviceAt(at[0]);
  const ai = ("actor" in change && change.actor) || null;
  const origin = note === null ? "unknown" : (note?.origin ?? (ai && "agent"));
  return { account, device, ai, thread: note?.thread ?? null, origin, ...(note?.via && { via: note.via }) };
}

/** Makes the test of whether the person behind this account wrote something themselves. */
export async function ownWordsCheck(view: Replica): Promise<(author: Author) => boolean> {
  const removed = await removedDevices(view);
  return (author) => author.account === view.account && author.origin === null && !isRemoved(removed, author);
}

/**
 * Each field's authors at the task's `version`: all who changed it since it was last empty. An edit adds its author
 * and removes none, because mending a word of someone's text does not vouch for the rest.
 */
export async function fieldAuthors(view: Replica, task: Pick<TaskSummary, "id" | "version">): Promise<FieldAuthors> {
  const fields = new Map<TextField, { text: string; authors: Map<string, Author> }>();

  function record(field: TextField, value: unknown, author: Author): void {
    const text = value ? JSON.stringify(value) : "";
    const before = fields.get(field);
    if (text === (before?.text ?? "")) return;
    const authors = before?.text ? before.authors : new Map<string, Author>();
    fields.set(field, { text, authors: authors.set(JSON.stringify(author), author) });
  }

  for await (const event of view.log.events(task.id, { limit: Math.min(task.version, 200) })) {
    const card = await view.open(event, "card");
    const body = await view.open(event, "body");
    if (card || body) {
      const author = await authorOf(view, event, await view.open(event, "note"));
      if (card) for (const [field, read] of Object.entries(CARD_TEXT)) record(field as TextField, read(card), author);
      if (body) record("description", body.description, author);
    }
    if (versionWritten(event.change) >= task.version) break;
  }
  return Object.fromEntries([...fields].map(([field, { authors }]) => [field, [...authors.values()]]));
}
