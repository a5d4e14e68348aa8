import { type Assignee, assigneeAfter, type ChangeOf, type Status } from "@openmates/protocol";
import type { Card, Note } from "../model/content.ts";
import type { Values } from "../model/merge-fields.ts";
import { fieldOf } from "../model/task-fields.ts";
import type { LogEvent } from "../replica/log.ts";
import { type ProjectView, versionWritten } from "../replica/view.ts";

export interface TaskState {
  status: Status | null;
  assignee: Assignee;
  card: Card;
  description: string;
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
      const description = (await view.lastReadable("body", skipped.body)).content?.description ?? "";
      before = { ...before, card, description };
    }
    const [card, body] = [await view.open(event, "card"), await view.open(event, "body")];
    const after = { ...header, card: card ?? before.card, description: body?.description ?? before.description };
    const note = await view.open(event, "note");
    yield { version, event, note, before, after, unreadable: card === null || body === null };
    before = after;
  }
}

/** `status`, `assignee`, `description`, or a field of the card. */
export function fieldValue(state: TaskState, field: string): unknown {
  if (field === "status" || field === "assignee" || field === "description") return state[field] || null;
  return Object.hasOwn(state.card, field) ? (state.card as Values)[field] : null;
}

export function changedFields(before: TaskState, after: TaskState): string[] {
  const fields = ["title", "status", "assignee", ...Object.keys({ ...before.card, ...after.card }), "description"];
  return [...new Set(fields)].filter(
    (field) => JSON.stringify(fieldValue(before, field)) !== JSON.stringify(fieldValue(after, field)),
  );
}

/** The names by which users know these fields. A field that has none is left out. */
export function publicNames(fields: string[]): string[] {
  return fields.flatMap((field) => fieldOf(field).name ?? []);
}
