import { type Assignee, assigneeAfter, type ChangeOf, type Status } from "@openmates/protocol";
import type { LogEvent } from "../replica/log.ts";
import { type Replica, versionWritten } from "../replica/replica.ts";
import type { Card, Note } from "./content.ts";

export interface TaskState {
  status: Status | null;
  assignee: Assignee;
  card: Card;
  description: string;
}

export interface TaskVersion {
  version: number;
  event: LogEvent<ChangeOf<"task.create" | "task.update">>;
  note: Note | null | undefined;
  before: TaskState;
  after: TaskState;
  /** Its card or body did not open, so the one before it stands. */
  unreadable: boolean;
}

const NOTHING: TaskState = { status: null, assignee: null, card: {} as Card, description: "" };

/** Every version of a task, oldest first. */
export async function* versionsOf(view: Replica, task: string): AsyncGenerator<TaskVersion> {
  let before = NOTHING;
  for await (const logged of view.log.events(task, { limit: 50 })) {
    if (logged.change.type !== "task.create" && logged.change.type !== "task.update") continue;
    const event = logged as TaskVersion["event"];
    const [card, body] = [await view.open(event, "card"), await view.open(event, "body")];
    const after: TaskState = {
      status: event.change.status ?? before.status,
      assignee: assigneeAfter(event.change, event.account, before.assignee),
      card: card ?? before.card,
      description: body?.description ?? before.description,
    };
    const note = await view.open(event, "note");
    yield {
      version: versionWritten(event.change),
      event,
      note,
      before,
      after,
      unreadable: card === null || body === null,
    };
    before = after;
  }
}

/** `status`, `assignee`, `description`, or a field of the card. */
export function fieldValue(state: TaskState, field: string): unknown {
  if (field === "status" || field === "assignee" || field === "description") return state[field] || null;
  return Object.hasOwn(state.card, field) ? state.card[field] : null;
}

export function changedFields(before: TaskState, after: TaskState): string[] {
  const fields = ["title", "status", "assignee", ...Object.keys({ ...before.card, ...after.card }), "description"];
  return [...new Set(fields)].filter(
    (field) => JSON.stringify(fieldValue(before, field)) !== JSON.stringify(fieldValue(after, field)),
  );
}
