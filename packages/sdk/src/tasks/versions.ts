import { type Assignee, assigneeAfter, type ChangeOf, type Status, subjectOf } from "@openmates/protocol";
import type { Card, Content, Note } from "../model/content.ts";
import type { Values } from "../model/merge-fields.ts";
import { type Metadata, metadataOf } from "../model/metadata.ts";
import { fieldOf, TASK_FIELDS } from "../model/task-fields.ts";
import type { LogEvent } from "../replica/log.ts";
import { type ProjectView, versionWritten } from "../replica/view.ts";

export interface TaskState {
  status: Status | null;
  assignee: Assignee;
  card: Card;
  description: string;
  metadata?: Metadata;
}

export interface TaskVersion {
  version: number;
  event: LogEvent<ChangeOf<"task.create" | "task.update" | "task.trash" | "task.restore">>;
  note: Note | null | undefined;
  before: TaskState;
  after: TaskState;
  /** Its card or body did not open, so the one before it stands. */
  unreadable: boolean;
}

const NOTHING: TaskState = { status: null, assignee: null, card: {} as Card, description: "" };

/** Nobody needs telling of these. */
const UNREMARKABLE = ["position", "sortDue", "ran", "link", "metadata", "aliases", "branch"];

/** The versions of a task from `first` on, oldest first. Of those before, only the last card and body are opened. */
export async function* versionsOf(view: ProjectView, task: string, first = 1): AsyncGenerator<TaskVersion> {
  let before = NOTHING;
  const skipped: { card?: LogEvent; body?: LogEvent } = {};
  for await (const logged of view.log.events(task, { limit: 50 })) {
    const event = logged as TaskVersion["event"];
    const version = versionWritten(event.change);
    const header = {
      status: ("status" in event.change && event.change.status) || before.status,
      assignee: assigneeAfter(event.change, event.account, before.assignee),
    };
    if (version < first) {
      for (const part of ["card", "body"] as const) if (part in event.change) skipped[part] = event;
      before = { ...before, ...header };
      continue;
    }
    if (version === first) {
      const card = (await view.lastReadable("card", skipped.card)).content ?? before.card;
      const { content: body } = await view.lastReadable("body", skipped.body);
      before = { ...before, card, description: body?.description ?? "", metadata: metadataOf(body) };
    }
    const [card, body] = [await view.open(event, "card"), await view.open(event, "body")];
    const { description, metadata } = body ? { ...body, metadata: metadataOf(body) } : before;
    const after = { ...header, card: card ?? before.card, description, metadata };
    const note = await view.open(event, "note");
    yield { version, event, note, before, after, unreadable: card === null || body === null };
    before = after;
  }
}

/** `status`, `assignee`, `description`, `metadata`, or a field of the card. */
export function fieldValue(state: TaskState, field: string): unknown {
  if (field === "status" || field === "assignee" || field === "description" || field === "metadata")
    return state[field] || null;
  return Object.hasOwn(state.card, field) ? (state.card as Values)[field] : null;
}

export function changedFields(before: TaskState, after: TaskState): string[] {
  const fields = [
    "title",
    "status",
    "assignee",
    ...Object.keys({ ...before.card, ...after.card }),
    "description",
    "metadata",
  ];
  return [...new Set(fields)].filter(
    (field) => JSON.stringify(fieldValue(before, field)) !== JSON.stringify(fieldValue(after, field)),
  );
}

/** The part as it was before `event`. It reads back only as far as it must. */
export async function partBefore<Purpose extends "card" | "body">(
  view: ProjectView,
  { change, at }: LogEvent,
  purpose: Purpose,
): Promise<Content<Purpose> | undefined> {
  for await (const earlier of view.log.events(subjectOf(change), { beyond: at, reverse: true, limit: 4 })) {
    const content = await view.open(earlier, purpose);
    if (content) return content;
  }
}

/** The public names of the fields that an edit changed, apart from its place in the list. */
export async function fieldsEdited(view: ProjectView, event: LogEvent): Promise<string[]> {
  const { change, lifecycle } = event;
  if (change.type !== "task.update") return [];
  const card = await view.open(event, "card");
  const state = (own: Card | undefined): TaskState => ({ ...NOTHING, card: own ?? NOTHING.card });
  const ofCard = card ? changedFields(state(await partBefore(view, event, "card")), state(card)) : [];
  const [body, before] = change.body ? [await view.open(event, "body"), await partBefore(view, event, "body")] : [];
  return publicNames([
    ...(lifecycle ? ["status"] : []),
    ...(change.assignee === undefined ? [] : ["assignee"]),
    ...ofCard.filter((field) => !UNREMARKABLE.includes(field)),
    ...(body && body.description !== (before?.description ?? "") ? ["description"] : []),
  ]);
}

/** The names by which users know these fields. A field that has none is left out. */
export function publicNames(fields: string[]): string[] {
  return fields.flatMap((field) => fieldOf(field).name ?? []);
}

/** What a sentence calls the field that has this public name. */
export function fieldLabel(name: string): string {
  return Object.values(TASK_FIELDS).find((field) => field.name === name)?.label ?? name.replaceAll("_", " ");
}
