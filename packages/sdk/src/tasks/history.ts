import { type ActiveAi, AI_NAMES, type Assignee, aiType, rowKey } from "@openmates/protocol";
import { PRIORITIES } from "../model/content.ts";
import { memberName } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { shortIdOf } from "./resolve.ts";
import { changedFields, fieldValue, type TaskState, type TaskVersion, versionsOf } from "./versions.ts";

export interface FieldChange {
  /** As a task's JSON names it, with `due` for both kinds of due date and `assignee` for the assignee's name. */
  field: string;
  /** Other tasks are given by their short ids. */
  old: unknown;
  new: unknown;
}

export interface HistoryEntry {
  version: number;
  action: "create" | "edit" | "claim" | "approve" | "reject" | "restore" | "undo";
  changes: FieldChange[];
  actor_type: "user" | "openmates" | "external_ai";
  actor_identity: ActiveAi | null;
  actor_display_name: string;
  /** The account that signed it, which for an AI is the one that it acted for. */
  account_id: string;
  account_name: string;
  thread_id: string | null;
  /** Where its text came from, if its signer did not write it. */
  origin: string | null;
  /** Part of it cannot be read, and changed nothing. */
  unreadable: boolean;
  created_at: number;
  pending: boolean;
}

const PUBLIC_NAMES = new Map([
  ["parent", "parent_id"],
  ["link", "external_chat"],
  ["blocked", "blocked_reason"],
]);

export function publicName(field: string): string {
  return PUBLIC_NAMES.get(field) ?? field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
}

async function taskName(view: ProjectView, id: string): Promise<string> {
  const row = await view.log.row(rowKey.task(id));
  return (row && shortIdOf(view, row)) ?? id;
}

async function presentValue(view: ProjectView, state: TaskState, field: string): Promise<unknown> {
  const value = fieldValue(state, field);
  if (value === null) return null;
  switch (field) {
    case "reviewer":
      return value && memberName(view, value as string);
    case "assignee": {
      const assignee = value as NonNullable<Assignee>;
      return "ai" in assignee ? AI_NAMES[assignee.ai] : memberName(view, assignee.account);
    }
    case "priority":
      return PRIORITIES[value as number];
    case "parent":
    case "discoveredFrom":
      return taskName(view, value as string);
    case "dependsOn": {
      const names: string[] = [];
      for (const id of value as string[]) names.push(await taskName(view, id));
      return names;
    }
    default:
      return value;
  }
}

function actionOf({ event: { change }, note }: TaskVersion): HistoryEntry["action"] {
  if (change.type === "task.create") return "create";
  return change.action ?? (note?.undoes ? "undo" : note?.origin === "restore" ? "restore" : "edit");
}

async function presentChanges(view: ProjectView, before: TaskState, after: TaskState): Promise<FieldChange[]> {
  const changes: FieldChange[] = [];
  for (const field of changedFields(before, after)) {
    // The entry itself names the thread.
    if (field === "claimThread") continue;
    const [old, now] = [await presentValue(view, before, field), await presentValue(view, after, field)];
    changes.push({ field: publicName(field), old, new: now });
  }
  return changes;
}

/** The versions of a task after `since`, oldest first. */
export async function historyOf(view: ProjectView, task: string, since = 0): Promise<HistoryEntry[]> {
  const entries: HistoryEntry[] = [];
  const names = new Map<string, string>();
  for await (const step of versionsOf(view, task, since + 1)) {
    const { version, event, note, before, after, unreadable } = step;
    const { actor = null } = event.change;
    const action = actionOf(step);
    const name = names.get(event.account) ?? (await memberName(view, event.account));
    names.set(event.account, name);
    entries.push({
      version,
      action,
      changes: await presentChanges(view, before, after),
      actor_type: actor ? aiType(actor) : "user",
      actor_identity: actor,
      actor_display_name: actor ? AI_NAMES[actor] : name,
      account_id: event.account,
      account_name: name,
      thread_id: note?.thread ?? ((action === "claim" && after.card.claimThread) || null),
      origin: note?.origin ?? null,
      unreadable,
      created_at: event.time,
      pending: view.pending !== null && event.at[0] > view.pending.seq,
    });
  }
  return entries;
}
