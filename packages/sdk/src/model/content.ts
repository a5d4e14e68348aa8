// What is inside sealed parts. Any member can seal anything, so readers check it. Every object is loose, so that
// fields from a newer client survive an edit here. A field at its default is left out.

import { field, fits, lazy } from "@openmates/protocol";
import * as z from "zod/mini";
import { line, list, page, text } from "./stored.ts";
import { type CARD_FIELDS, type CardKey, cardFields } from "./task-fields.ts";

/** Where text came from when its signer did not write it: `import`, `bridge`, `webhook`, `restore`, `agent`. */
const origin = lazy(() => z.optional(line()));

/** For bridged text: the team or database, and who wrote it there, if the service says. */
const via = lazy(() => z.optional(z.object({ source: line(), authors: list(line(), 100) })));

type CardShape = { [Key in CardKey]: ReturnType<(typeof CARD_FIELDS)[Key]["stored"]> };

const fieldSchemas = new Map(cardFields.map(([key, { stored }]) => [key as string, lazy(stored)]));

/** Its type has only the table's fields, so that code which names any other does not compile. */
export const cardSchema = lazy(() => {
  const shape = Object.fromEntries([...fieldSchemas].map(([key, schema]) => [key, schema()]));
  return z.looseObject(shape) as z.ZodMiniType as z.ZodMiniObject<CardShape>;
});

const bodySchema = lazy(() => z.looseObject({ description: page() }));

/** Says more about the one change that it comes with. */
const noteSchema = lazy(() =>
  z.looseObject({
    thread: z.optional(line()),
    origin: origin(),
    via: via(),
    /** The edits that this one collided with and replaced, so that their authors can be told. */
    replaced: list(z.looseObject({ field: text(100), account: field.hash(), version: field.count() }), 100),
    /** For each field whose edit was merged with later ones, the version that it started from. */
    from: z.optional(z.record(text(100), field.count())),
  }),
);

const commentSchema = lazy(() =>
  z.looseObject({ message: page(), thread: z.optional(line()), origin: origin(), via: via() }),
);

/** A comment's attachments, in the order of its blobs. */
const filesSchema = lazy(() =>
  z.looseObject({
    files: z.array(z.looseObject({ name: line(), size: field.count(), key: field.hash() })),
  }),
);

const recordSchema = lazy(() => z.record(z.string(), z.unknown()));

export const CONTENT_SCHEMAS = {
  card: cardSchema,
  body: bodySchema,
  note: noteSchema,
  comment: commentSchema,
  files: filesSchema,
  record: recordSchema,
};

export type ContentPurpose = keyof typeof CONTENT_SCHEMAS;
export type Content<Purpose extends ContentPurpose> = z.infer<ReturnType<(typeof CONTENT_SCHEMAS)[Purpose]>>;
export type Card = Content<"card">;
export type Body = Content<"body">;
export type Note = Content<"note">;
export type Comment = Content<"comment">;

/** A card has few of its fields, so it is checked one field at a time and the other schemas are never built. */
export function isWellFormed(purpose: ContentPurpose, content: unknown): boolean {
  if (purpose !== "card") return fits(CONTENT_SCHEMAS[purpose](), content);
  if (!content || !Object.hasOwn(content, "title")) return false;
  for (const key of Object.keys(content)) {
    const schema = fieldSchemas.get(key);
    if (schema && !fits(schema(), (content as Record<string, unknown>)[key])) return false;
  }
  return true;
}

/** `JSON.parse` takes any depth, but `JSON.stringify` overflows the stack, which would stop every reader's sync. */
export const DEEPEST_NESTING = 64;

export function nestsTooDeep(value: unknown, room = DEEPEST_NESTING): boolean {
  if (typeof value !== "object" || value === null) return false;
  return room === 0 || Object.values(value).some((inner) => nestsTooDeep(inner, room - 1));
}
