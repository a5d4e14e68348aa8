import { field, LAST_SECOND, LIMITS, lazy } from "@openmates/protocol";
import * as z from "zod/mini";
import { aiIdentity } from "./imported.ts";

export const PRIORITIES = ["none", "low", "medium", "high", "urgent"] as const;

export const BLOCK_CODES = [
  "needs_user_input",
  "waiting_for_approval",
  "missing_credentials",
  "ambiguous_requirement",
  "external_dependency",
  "environment_unavailable",
  "verification_failed",
  "other",
] as const;

// What is inside sealed parts. Any member can seal anything, so readers check it. Every object is loose, so that
// fields from a newer client survive an edit here. A field at its default is left out.

const text = (most: number) => z.string().check(z.maxLength(most));
const list = <Item extends z.ZodMiniType>(item: Item, most: number) =>
  z.optional(z.array(item).check(z.maxLength(most)));
const shortText = lazy(() => text(2 * LIMITS.titleCharacters));
const longText = lazy(() => text(LIMITS.textBytes));
const instant = lazy(() => z.int().check(z.gte(-62_135_596_800), z.lte(LAST_SECOND)));

/** Where text came from when its signer did not write it: `import`, `bridge`, `webhook`, `restore`, `agent`. */
const origin = lazy(() => z.optional(shortText()));

/** For bridged text: the team or database, and who wrote it there, if the service says. */
const via = lazy(() => z.optional(z.object({ source: shortText(), authors: list(shortText(), 100) })));

export const cardSchema = lazy(() =>
  z.looseObject({
    title: shortText(),
    labels: list(text(2 * LIMITS.labelCharacters), LIMITS.labels),
    priority: z.optional(z.int().check(z.gte(0), z.lte(4))),
    /** Unix seconds, or `YYYY-MM-DD` for that day in every time zone. */
    due: z.optional(z.union([instant(), z.string().check(z.regex(/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/))])),
    startAt: z.optional(instant()),
    autoClaim: z.optional(z.boolean()),
    parent: z.optional(field.uuid()),
    dependsOn: list(field.uuid(), LIMITS.dependencies),
    criteria: list(z.looseObject({ text: shortText(), done: z.boolean() }), LIMITS.criteria),
    /** A fractional index that stands in for the task's number when tasks are ordered. */
    position: z.optional(z.string().check(z.regex(/^[0-9A-Za-z]{1,1000}$/))),
    /** Ids from other trackers, which name this task too. */
    aliases: list(shortText(), 100),
    /** The identifier of its card in another tracker, which names its branch. */
    branch: z.optional(shortText()),
    discoveredFrom: z.optional(field.uuid()),
    /** An AI assignee that the importer could not assign. It is shown until someone assigns, and allows nothing. */
    importedAi: z.optional(aiIdentity()),
    link: z.optional(
      z.looseObject({
        provider: shortText(),
        id: shortText(),
        title: z.nullable(shortText()),
        /** Shown, but neither resumed nor acted through until `connect` has verified it. */
        imported: z.optional(z.boolean()),
      }),
    ),
    claimThread: z.optional(shortText()),
    blocked: z.optional(z.looseObject({ code: shortText(), text: z.nullable(longText()) })),
    /** A run has claimed it at some time. */
    ran: z.optional(z.boolean()),
    /** Set while a run's commits are not merged. */
    merge: z.optional(z.enum(["unmerged", "pending", "failed"])),
    /** The account that was asked to review it. */
    reviewer: z.optional(field.hash()),
    pullRequestUrl: z.optional(shortText()),
  }),
);

const bodySchema = lazy(() => z.looseObject({ description: longText() }));

/** Says more about the one change that it comes with. */
const noteSchema = lazy(() =>
  z.looseObject({
    thread: z.optional(shortText()),
    origin: origin(),
    via: via(),
    /** The edits that this one collided with and replaced, so that their authors can be told. */
    replaced: list(z.looseObject({ field: text(100), account: field.hash(), version: field.count() }), 100),
    /** For each field whose edit was merged with later ones, the version that it started from. */
    from: z.optional(z.record(text(100), field.count())),
  }),
);

const commentSchema = lazy(() =>
  z.looseObject({ message: longText(), thread: z.optional(shortText()), origin: origin(), via: via() }),
);

/** A comment's attachments, in the order of its blobs. */
const filesSchema = lazy(() =>
  z.looseObject({
    files: z.array(z.looseObject({ name: shortText(), size: field.count(), key: field.hash() })),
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
