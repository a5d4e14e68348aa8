import { AI_NAMES, type Assignee, fail, rowKey, sameAssignee } from "@openmates/protocol";
import { readMilestone } from "../milestones/record.ts";
import type { Field } from "../model/field.ts";
import type { TaskSummary } from "../model/summary.ts";
import { cardFields, type FieldName, fieldOf, TASK_FIELDS } from "../model/task-fields.ts";
import { PRIORITIES } from "../model/words.ts";
import { type Actor, presentActor } from "../people/actor.ts";
import { memberName } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import type { TaskEdit } from "./change-tasks.ts";
import { isAssignable } from "./eligibility.ts";
import { nameOf, shortIdOf } from "./resolve.ts";
import { changedFields, fieldValue, type TaskState, type TaskVersion, versionsOf } from "./versions.ts";

/** What one version did to one field. */
export interface FieldChange {
  /** Which field. */
  field: FieldName;
  /** Its value before, or null. Other tasks are given by their short ids, and people by their names. Always null for metadata. */
  old: unknown;
  /** Its value after, or null. */
  new: unknown;
}

/** One version of a task. */
export interface HistoryEntry extends Actor {
  /** The version's number, from 1. */
  version: number;
  /** What made it. */
  action: "create" | "edit" | "claim" | "approve" | "reject" | "restore" | "undo" | "delete" | "undelete";
  /** How it differs from the version before. */
  changes: FieldChange[];
  /** The thread of the AI that wrote it. */
  thread_id: string | null;
  /** Where its text came from, if its signer did not write it. */
  origin: string | null;
  /** True if part of it cannot be read. That part changed nothing. */
  unreadable: boolean;
  /** When it was written, in Unix seconds. */
  created_at: number;
  /** True while it waits in the outbox. */
  pending: boolean;
}

/** The versions of a task. */
export interface History {
  /** The versions, oldest first. */
  history: HistoryEntry[];
  /** False if the limit left earlier ones out. */
  complete: boolean;
}

async function taskName(view: ProjectView, id: string): Promise<string> {
  const row = await view.log.row(rowKey.task(id));
  return row && shortIdOf(view, row) ? view.taskName(row.number) : id;
}

async function presentValue(view: ProjectView, state: TaskState, field: string): Promise<unknown> {
  const value = fieldValue(state, field);
  if (value === null) return null;
  switch (fieldOf(field).format) {
    case "account":
      return memberName(view, value as string);
    case "assignee": {
      const assignee = value as NonNullable<Assignee>;
      return "ai" in assignee ? AI_NAMES[assignee.ai] : memberName(view, assignee.account);
    }
    case "milestone":
      return (await readMilestone(view, value as string))?.value.name ?? "(deleted)";
    case "metadata":
      return null;
    case "priority":
      return PRIORITIES[value as number];
    case "task": {
      const names: string[] = [];
      for (const id of [value].flat()) names.push(await taskName(view, id as string));
      return Array.isArray(value) ? names : names[0];
    }
    default:
      return value;
  }
}

function actionOf({ event: { change }, note }: TaskVersion): HistoryEntry["action"] {
  if (change.type === "task.create") return "create";
  if (change.type !== "task.update") return change.type === "task.trash" ? "delete" : "undelete";
  return change.action ?? (note?.undoes ? "undo" : note?.origin === "restore" ? "restore" : "edit");
}

async function presentChanges(view: ProjectView, before: TaskState, after: TaskState): Promise<FieldChange[]> {
  const changes: FieldChange[] = [];
  for (const field of changedFields(before, after)) {
    const { name } = fieldOf(field);
    if (name === null) continue;
    const [old, now] = [await presentValue(view, before, field), await presentValue(view, after, field)];
    changes.push({ field: name, old, new: now });
  }
  return changes;
}

/** The versions of a task after `since`, oldest first. */
export async function historyOf(view: ProjectView, task: string, since = 0): Promise<HistoryEntry[]> {
  const entries: HistoryEntry[] = [];
  const names = new Map<string, string>();
  for await (const step of versionsOf(view, task, since + 1)) {
    const { version, event, note, before, after, unreadable } = step;
    const action = actionOf(step);
    entries.push({
      version,
      action,
      changes: await presentChanges(view, before, after),
      ...(await presentActor(view, event, names)),
      thread_id: note?.thread ?? ((action === "claim" && after.card.claimThread) || null),
      origin: note?.origin ?? null,
      unreadable,
      created_at: event.time,
      pending: view.pending !== null && event.at[0] > view.pending.seq,
    });
  }
  return entries;
}

/** The keys of the fields that `names` choose, or of all that can be restored. */
function restorable(names: string[] | undefined): Set<string> {
  const all = Object.entries<Field>(TASK_FIELDS).filter(([, { revert }]) => revert === "restore");
  const known = all.flatMap(([, { name }]) => name ?? []);
  const unknown = names?.find((name) => !known.includes(name));
  if (unknown !== undefined)
    fail("USAGE", `"${unknown}" cannot be restored. Choose from ${known.join(", ")}.`, { field: "only" });
  const isChosen = ({ name, follows }: Field): boolean =>
    !names || names.some((own) => own === name || own === follows);
  return new Set(all.filter(([, field]) => isChosen(field)).map(([key]) => key));
}

/** The edit that makes a task, or `only` some of its fields, read as at `version`. */
export async function restoringEdit(
  view: ProjectView,
  task: TaskSummary,
  version: number,
  only?: string[],
): Promise<{ edit: TaskEdit; assigneeKept: boolean }> {
  const then: TaskState | undefined = (await versionsOf(view, task.id, version).next()).value?.after;
  if (!then) fail("NOT_FOUND", `${nameOf(view, task)} has no version ${version}. Its newest is ${task.version}.`);
  if (then.card.title === undefined) fail("INVALID_STATE", `Version ${version} cannot be read. Choose another.`);
  const { card, assignee, description } = then;
  const keys = restorable(only);
  const assigneeKept =
    keys.has("assignee") && !sameAssignee(assignee, task.assignee) && !(await isAssignable(view, assignee));
  const restored = cardFields.filter(([key]) => keys.has(key));
  const edit: TaskEdit = {
    set: Object.fromEntries(restored.map(([key]) => [key, card[key] ?? null])),
    status: (keys.has("status") && then.status) || undefined,
    assignee: assigneeKept || !keys.has("assignee") ? undefined : assignee,
    description: keys.has("description") ? { from: await view.description(task.id), to: description } : undefined,
    note: { origin: "restore" },
  };
  return { edit, assigneeKept };
}
