// The table of a task's fields. Everything that treats fields one by one takes what it needs from here.

import { field, LIMITS } from "@openmates/protocol";
import * as z from "zod/mini";
import { about, date, flag, labels, optional, several, shortText } from "../input/fields.ts";
import { type CardField, cardField, type Field, ORDINARY } from "./field.ts";
import { aiIdentity } from "./imported.ts";
import { day, instant, line, list, page, text } from "./stored.ts";
import { estimate, estimateNumber, priority } from "./words.ts";

/** Ties the task to something outside it, such as a thread or a pull request, which `restore` cannot bring back. */
const EXTERNAL = { revert: "undo" } as const;

/** How many of the milestones that it was carried out of a task remembers. */
export const MOST_CARRIES = 100;

const anyLine = () => z.optional(line());
const anyFlag = () => z.optional(z.boolean());
const anyTask = () => z.optional(field.uuid());
const clearable = <Schema extends z.ZodMiniType>(schema: Schema, description: string) =>
  optional(z.nullable(schema), description);

export const CARD_FIELDS = {
  title: cardField(line, {
    name: "title",
    text: { role: "prompt", words: String },
    input: () => about(shortText("title"), "What is to be done"),
  }),
  labels: cardField(() => list(text(2 * LIMITS.labelCharacters), LIMITS.labels), {
    name: "labels",
    merge: "set",
    most: LIMITS.labels,
    text: { role: "instruction", words: (own) => own.join(", ") },
    input: () => labels("Its labels"),
  }),
  priority: cardField(() => z.optional(z.int().check(z.gte(0), z.lte(4))), {
    name: "priority",
    format: "priority",
    unset: 0,
    input: () => optional(priority(), "Its priority"),
  }),
  autoClaim: cardField(anyFlag, {
    name: "auto_claim",
    label: "auto-claim",
    heading: "Auto-claim",
    unset: false,
    input: () => flag("Offer it to any free runner"),
  }),
  criteria: cardField(() => list(z.looseObject({ text: line(), done: z.boolean() }), LIMITS.criteria), {
    name: "criteria",
    format: "checklist",
    merge: "checklist",
    most: LIMITS.criteria,
    text: {
      role: "prompt",
      words: (criteria) => criteria.map(({ text }, index) => `${index + 1}. ${text}`).join("\n"),
      part: (criteria) => criteria.map(({ text }) => text),
    },
    input: () => optional(several(shortText("criterion")), "Acceptance criteria"),
  }),
  due: cardField(() => z.optional(z.union([instant(), day()])), {
    name: "due",
    label: "due date",
    format: "time or day",
    input: () => clearable(date(), 'When it is due: 2027-03-14, tomorrow, "friday 5pm", or none'),
  }),
  startAt: cardField(() => z.optional(instant()), {
    name: "start_at",
    label: "start time",
    heading: "Starts",
    format: "time",
    input: () => clearable(date(), "Hold it until this time, or none"),
  }),
  /** Its name is in the milestone's record, and `milestoneText` puts that under run consent. */
  milestone: cardField(() => z.optional(field.uuid()), {
    name: "milestone",
    format: "milestone",
    input: () => clearable(z.string(), "Its milestone or cycle: a name, current, next, or none"),
  }),
  /** The milestones that were closed while it was open in them. They go on counting it as work that was not done. */
  carriedFrom: cardField(() => list(field.uuid(), MOST_CARRIES), {
    name: null,
    label: "carry-over",
    format: "milestone",
    moves: false,
  }),
  estimate: cardField(() => z.optional(estimateNumber()), {
    name: "estimate",
    heading: "Estimate",
    input: () => clearable(estimate(), "Its size as a number, in the team's own unit, or none"),
  }),
  parent: cardField(anyTask, {
    name: "parent_id",
    label: "parent",
    format: "task",
    input: () => clearable(z.string(), "The task that it is a subtask of, or none"),
  }),
  dependsOn: cardField(() => list(field.uuid(), LIMITS.dependencies), {
    name: "depends_on",
    label: "dependencies",
    format: "task",
    merge: "set",
    most: LIMITS.dependencies,
    input: () => optional(several(z.string()), "Tasks that must be finished first"),
  }),
  discoveredFrom: cardField(anyTask, {
    name: "discovered_from",
    label: "originating task",
    format: "task",
    input: () => clearable(z.string(), "The task during which it was found, or none"),
  }),
  /** A fractional index that stands in for the task's number when tasks are ordered. Moved tasks arrive in order. */
  position: cardField(() => z.optional(z.string().check(z.regex(/^[0-9A-Za-z]{1,1000}$/))), {
    name: "position",
    moves: false,
  }),
  /** The due date of the place where it was put by hand, which lists sort it under. It comes with a `position`. */
  sortDue: cardField(() => z.optional(z.union([instant().check(z.gte(0)), z.enum(["none"])])), {
    name: null,
    label: "place",
    follows: "position",
    moves: false,
  }),
  blocked: cardField(() => z.optional(z.looseObject({ code: line(), text: z.nullable(page()) })), {
    name: "blocked_reason",
    label: "block reason",
    follows: "status",
    text: { role: "state", words: ({ code, text }) => `${code}: ${text ?? ""}` },
  }),
  /** An `imported` link is shown, but neither resumed nor acted through until `connect` has verified it. */
  link: cardField(
    () => z.optional(z.looseObject({ provider: line(), id: line(), title: z.nullable(line()), imported: anyFlag() })),
    {
      ...EXTERNAL,
      name: "external_chat",
      label: "thread link",
      text: { role: "state", words: (link) => JSON.stringify(link) },
    },
  ),
  pullRequestUrl: cardField(anyLine, {
    ...EXTERNAL,
    name: "pull_request_url",
    label: "pull request",
    heading: "Pull request",
    text: { role: "state", words: String },
  }),
  /** The branch that holds a person's work. A run never uses it. */
  gitBranch: cardField(anyLine, {
    ...EXTERNAL,
    name: "git_branch",
    label: "branch",
    heading: "Branch",
    text: { role: "state", words: String },
  }),
  /** Ids from other trackers, which name this task too. */
  aliases: cardField(() => list(line(), 100), { ...EXTERNAL, name: "aliases", merge: "set", text: "withheld" }),
  /** Its identifier in another tracker, which names its branch. */
  branch: cardField(anyLine, { ...EXTERNAL, name: "branch", text: "withheld" }),
  /** An AI assignee that the importer could not assign. It is shown until someone assigns, and allows nothing. */
  importedAi: cardField(() => z.optional(aiIdentity()), { ...EXTERNAL, name: "imported_ai", label: "imported AI" }),
  /** The thread that holds the claim. */
  claimThread: cardField(anyLine, {
    ...EXTERNAL,
    name: null,
    label: "claim",
    follows: "status",
    moves: false,
    text: "withheld",
  }),
  /** A run has claimed it at some time. */
  ran: cardField(anyFlag, { ...EXTERNAL, name: "ran", label: "run mark" }),
  /** Set while a run's commits are not merged. It says what happened to code, which no undo takes back. */
  merge: cardField(() => z.optional(z.enum(["unmerged", "pending", "failed"])), {
    name: "merge",
    label: "merge state",
    revert: "never",
  }),
  /** The account that was asked to review it. */
  reviewer: cardField(() => z.optional(field.hash()), {
    ...EXTERNAL,
    name: "reviewer",
    format: "account",
    moves: false,
  }),
};

/** With the fields that are not on the card: two that the relay sees, and two that are sealed in the body. */
export const TASK_FIELDS = {
  status: { ...ORDINARY, name: "status", label: "status" },
  assignee: { ...ORDINARY, name: "assignee", label: "assignee", format: "assignee" },
  description: {
    ...ORDINARY,
    name: "description",
    label: "description",
    merge: "lines",
    text: { role: "prompt", words: String },
  },
  metadata: {
    ...ORDINARY,
    ...EXTERNAL,
    name: "metadata",
    label: "metadata",
    format: "metadata",
    merge: "keys",
    text: "withheld",
  },
  ...CARD_FIELDS,
} as const satisfies Record<string, Field>;

type Table = typeof TASK_FIELDS;

export type CardKey = keyof typeof CARD_FIELDS;
/** The keys of the fields whose entries have these traits. */
export type KeyWith<Traits> = { [Key in keyof Table]: Table[Key] extends Traits ? Key : never }[keyof Table];
/** The public names of the fields whose entries have these traits. */
export type NameWith<Traits> = NonNullable<Table[KeyWith<Traits>]["name"]>;

/**
 * A field as a task's JSON names it, with `due` for both kinds of due date and `assignee` for the assignee. A newer
 * client may write others.
 */
export type FieldName = NameWith<unknown> | (string & {});

export const cardFields = Object.entries(CARD_FIELDS) as [CardKey, CardField & { stored(): z.ZodMiniType }][];

const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (own) => `_${own.toLowerCase()}`);
const byKey = new Map<string, Field & Partial<CardField>>(Object.entries(TASK_FIELDS));

/** A field's entry. One that only a newer client knows is treated as a single value. */
export function fieldOf(key: string): Field & Partial<CardField> {
  return byKey.get(key) ?? { ...ORDINARY, ...EXTERNAL, name: snakeCase(key), label: key };
}

/** The fields that a task's JSON holds unchanged under their `name`, so that any printer can show them. */
export const PLAIN_FIELDS = cardFields.flatMap(([key, entry]) =>
  entry.heading ? { key, ...entry } : [],
) as PlainField[];

export interface PlainField extends CardField {
  key: KeyWith<{ heading: string }>;
  name: NameWith<{ heading: string }>;
  heading: string;
  stored(): z.ZodMiniType;
}

/** The names of the fields in which a number is a time. */
export const TIME_FIELDS = cardFields.flatMap(([, { name, format }]) => (format.startsWith("time") ? name : []));
