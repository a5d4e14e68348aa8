import { labelled } from "@openmates/crypto";
import type { Change } from "./changes.ts";

export type Purpose = "card" | "body" | "note" | "comment" | "files" | "blob" | "record" | "previous" | "wrap" | "slot";

export interface PartSlot {
  purpose: Purpose;
  hash: string;
}

/** The sealed parts that a change names, in the order in which they travel. */
export function partSlots(change: Change): PartSlot[] {
  const slots: PartSlot[] = [];
  const add = (purpose: Purpose, hash: string | undefined): void => {
    if (hash) slots.push({ purpose, hash });
  };
  switch (change.type) {
    case "task.create":
    case "task.update":
      add("card", change.card);
      add("body", change.body);
      add("note", change.note);
      break;
    case "task.restore":
      add("note", change.note);
      break;
    case "comment.add":
      add("comment", change.text);
      add("files", change.files);
      break;
    case "comment.edit":
      add("comment", change.text);
      break;
    case "record.put":
      add("record", change.value);
      break;
    case "epoch.start":
      add("previous", change.previous);
      for (const { wrap } of change.wraps) add("wrap", wrap);
      break;
    case "device.add":
      add("wrap", change.wrap);
      break;
  }
  return slots;
}

/** What a change is about: a task's id, `kind:id` for a record, or `log` for members and keys. */
export function subjectOf(change: Change): string {
  if ("task" in change) return change.task;
  return "id" in change ? `${change.kind}:${change.id}` : "log";
}

/** Names a group of parts: one comment's, or with an empty `item` all of a subject's, its comments included. */
export interface PartOwner {
  subject: string;
  item: string;
}

export function ownerOf(change: Change): PartOwner {
  return { subject: subjectOf(change), item: "comment" in change ? change.comment : "" };
}

/** The parts that a change erases. */
export function erasedBy(change: Change): PartOwner | null {
  const erases = change.type === "task.delete" || change.type === "comment.delete" || change.type === "record.delete";
  return erases ? ownerOf(change) : null;
}

/** How a change names a blob, which is stored apart from the log. */
export interface BlobRef {
  hash: string;
  size: number;
}

/** Where a sealed part belongs. It opens nowhere else. */
export interface Place {
  purpose: Purpose;
  project: string;
  epoch: number;
  subject: string;
  /** A comment's id, a wrap's device, or empty. */
  item: string;
  /** The version that the part was written at: its subject's or its comment's, and 0 for keys. */
  version: number;
}

export function encodePlace({ purpose, project, epoch, subject, item, version }: Place): Uint8Array {
  return labelled("place", [purpose, project, epoch, subject, item, version]);
}

/** A blob has a key of its own, so it belongs to no epoch or version. */
export function blobPlace(project: string, owner: PartOwner): Uint8Array {
  return encodePlace({ purpose: "blob", project, epoch: 0, ...owner, version: 0 });
}

export function wrapPlace(project: string, epoch: number, device: string): Uint8Array {
  return encodePlace({ purpose: "wrap", project, epoch, subject: "log", item: device, version: 0 });
}

/** Where an epoch keeps the keys of all before it, sealed under its `log` subject key. */
export function previousKeyPlace(project: string, epoch: number): Uint8Array {
  return encodePlace({ purpose: "previous", project, epoch, subject: "log", item: "", version: 0 });
}
