import { deriveKey, fromHex, toHex } from "@openmates/crypto";
import {
  type ActiveAi,
  type Assignee,
  type BlobRef,
  type Change,
  type ChangeOf,
  type Claim,
  type Status,
  subjectOf,
  type TaskId,
} from "@openmates/protocol";
import type { Card, Comment, Content, Note } from "./content.ts";
import type { Metadata } from "./metadata.ts";
import type { KeyWith } from "./task-fields.ts";

/** Card fields to set. Null clears one. */
export type CardPatch = { [Field in keyof Card]?: Card[Field] | null };

/** Items of the card's fields that are sets. */
export type CardSets = Partial<Record<KeyWith<{ merge: "set" }>, string[]>>;

export interface CreateIntent {
  type: "create";
  task: TaskId;
  status: Status;
  assignee: Assignee;
  card: Card;
  description?: string;
  /** Fields of the body besides the description. */
  body?: Record<string, unknown>;
  actor?: ActiveAi;
  note?: Note;
}

/** A task as the author of a queued edit saw it. `card` holds only the fields that the edit sets. */
export interface Baseline {
  status: Status;
  assignee: Assignee;
  claim: Claim | null;
  card: CardPatch;
}

export interface CommentIntent {
  type: "comment";
  task: TaskId;
  comment: string;
  content: Comment;
  /** Uploaded already. */
  files?: { name: string; size: number; key: string; blob: BlobRef }[];
  actor?: ActiveAi;
}

export interface CommentEditIntent {
  type: "comment-edit";
  task: TaskId;
  comment: string;
  /** `from` is the text that the author saw, against which other edits are merged. */
  message: { from: string; to: string };
  /** Who wrote this version. It takes the place of what the version before said of that. */
  note?: Pick<Comment, "thread" | "origin">;
  actor?: ActiveAi;
}

export interface EditIntent {
  type: "edit";
  task: TaskId;
  /** Refuse, instead of merging, if the task is at another version. */
  ifVersion?: number;
  status?: Status;
  /** Its author asked for `done`, whatever `status` the review policy made of that at the time. */
  finishes?: true;
  saw?: Baseline;
  assignee?: Assignee;
  action?: ChangeOf<"task.update">["action"];
  set?: CardPatch;
  add?: CardSets;
  remove?: CardSets;
  /** `from` is the text that the author saw, against which other edits are merged. */
  description?: { from: string; to: string };
  /** The keys of its metadata to set. Null takes one off. */
  metadata?: Metadata;
  /** Fields of the body to set besides the description. */
  body?: Record<string, unknown>;
  actor?: ActiveAi;
  note?: Note;
}

/** What a user meant, as plain JSON. It is sealed against the versions that are current when it is sent. */
export type Intent =
  | CreateIntent
  | EditIntent
  /** Erases a task, also one that is in the trash. */
  | { type: "delete"; task: TaskId }
  | { type: "trash"; task: TaskId }
  | { type: "restore"; task: TaskId; note?: Note }
  | CommentIntent
  | CommentEditIntent
  /** A null value deletes the record. */
  | {
      type: "record";
      kind: string;
      id: string;
      value: Content<"record"> | null;
      ifVersion?: number;
      saw?: Content<"record">;
      /** Uploaded for this record, which keeps their keys in its value. */
      blobs?: BlobRef[];
    }
  /** Adds a device, with the current key wrapped to it. */
  | ({ type: "device" } & Omit<ChangeOf<"device.add">, "type" | "wrap">)
  /** Starts an epoch for the devices that remain after the intents before it. */
  | { type: "epoch" }
  /** A change that has no sealed part and no version. */
  | { type: "change"; change: Change };

/** The subject of the change that an intent becomes. */
export function subjectOfIntent(intent: Intent): string {
  if ("task" in intent) return intent.task;
  if (intent.type === "record") return `${intent.kind}:${intent.id}`;
  return intent.type === "change" ? subjectOf(intent.change) : "log";
}

/** Intents that land together, once. */
export interface Write {
  /** The commit's intent id. */
  id: string;
  time: number;
  intents: Intent[];
  /** The newest entry that its author had verified. It is set once the write waits in the outbox. */
  seen?: number;
}

/** 16 bytes as a version 4 UUID. */
export function toUuid(bytes: Uint8Array): string {
  const hex = toHex(bytes.subarray(0, 16));
  const variant = "89ab"[(bytes[8] as number) >> 6];
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${variant}${hex.slice(17, 20)}-${hex.slice(20)}`;
}

/** Gives the ids of a write's new tasks and comments. They are the same on every try. */
export function idSource(writeId: string): () => string {
  let count = 0;
  return () => toUuid(deriveKey(fromHex(writeId), "new id", count++));
}
