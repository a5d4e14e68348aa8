import {
  endOfEntry,
  fail,
  isByAi,
  isClosed,
  isLive,
  rowKey,
  type Status,
  sameAssignee,
  type TaskRow,
} from "@openmates/protocol";
import type { Note } from "../model/content.ts";
import type { Baseline, EditIntent, Intent, Write } from "../model/intents.ts";
import { mergeText } from "../model/merge.ts";
import { fieldText, mergePatch, mergeRecord, type Values } from "../model/merge-fields.ts";
import { INSTRUCTIONS } from "../model/task-text.ts";
import { statusFor } from "../people/actor.ts";
import { roleOf } from "../people/roster.ts";
import type { EventRange, LogEvent } from "../replica/log.ts";
import { type ProjectView, versionWritten } from "../replica/view.ts";
import { withStart } from "./lineage.ts";

const NOT_STARTED: Status[] = ["backlog", "todo"];

/** Notes in a write what its author saw, so that it can wait and then change only what they changed. */
export async function withBaselines(view: ProjectView, write: Write, seen: number): Promise<Write> {
  const intents: Intent[] = [];
  const edited = new Set<string>();
  for (const intent of write.intents) {
    const row = intent.type === "edit" && !edited.has(intent.task) && (await view.log.row(rowKey.task(intent.task)));
    if (row) {
      edited.add(intent.task);
      const { content }: { content?: Values } = await view.current(intent.task, "card");
      const card = Object.fromEntries(Object.keys(intent.set ?? {}).map((field) => [field, content?.[field]]));
      intents.push({ ...intent, saw: { status: row.status, assignee: row.assignee, claim: row.claim, card } });
    } else if (intent.type === "record") {
      intents.push({ ...intent, saw: (await view.record(intent.kind, intent.id))?.value ?? {} });
    } else intents.push(intent);
  }
  return { ...write, intents, seen };
}

const after = (seq: number): EventRange => ({ beyond: endOfEntry(seq) });

/** The edits to `field` that ours replaces: the last one, or for a description each author's last. */
async function replacedEdits(
  view: ProjectView,
  events: LogEvent[],
  field: string,
  saw: Baseline,
): Promise<Note["replaced"]> {
  let value = fieldText(saw.card, field);
  const edits: LogEvent[] = [];
  for (const event of events) {
    const { change } = event;
    if (field === "status" || field === "assignee" || field === "description") {
      if (change.type === "task.update" && change[field === "description" ? "body" : field] !== undefined)
        edits.push(event);
      continue;
    }
    const card = await view.open(event, "card");
    if (!card || fieldText(card, field) === value) continue;
    value = fieldText(card, field);
    edits.push(event);
  }
  const others = edits.filter(({ account }) => account !== view.account);
  const lost = field === "description" && others.length > 0 ? others : edits.slice(-1);
  const versions = new Map(lost.map(({ account, change }) => [account, versionWritten(change)]));
  return [...versions].slice(-20).map(([account, version]) => ({ field, account, version }));
}

/** The status that a waiting edit now means, if any. It throws where that would undo work which its author never saw. */
async function statusNow(
  view: ProjectView,
  intent: EditIntent,
  saw: Baseline,
  row: TaskRow,
): Promise<Status | undefined> {
  const wanted = intent.finishes ? "done" : intent.status;
  if (!wanted || wanted === saw.status || wanted === row.status) return undefined;
  const status = await statusFor(view, row.status, wanted, intent);
  if (status === saw.status || status === row.status) return undefined;
  const byAi = isByAi(intent.actor, await roleOf(view));
  const moved = row.status !== saw.status;
  const refuse = (now: string): never =>
    fail("INVALID_STATE", `${view.taskName(row.number)} has since been ${now}, so it was not moved to ${status}.`);
  if (moved && byAi && isClosed(row.status)) refuse(`moved to ${row.status}`);
  if (moved && NOT_STARTED.includes(status) && !NOT_STARTED.includes(row.status)) refuse(`moved to ${row.status}`);
  if (byAi && row.assignee && saw.assignee && !sameAssignee(row.assignee, saw.assignee)) refuse("reassigned");
  if (isNewlyClaimed(saw, row) && (byAi || NOT_STARTED.includes(status))) refuse("claimed");
  return status;
}

function isNewlyClaimed(saw: Baseline, { claim }: TaskRow): boolean {
  return claim !== null && JSON.stringify(claim) !== JSON.stringify(saw.claim);
}

async function rebaseEdit(view: ProjectView, intent: EditIntent, seen: number): Promise<EditIntent> {
  const { task, saw, description } = intent;
  const row = await view.log.row(rowKey.task(task));
  if (!saw || !row || row.deleted) return intent;
  const current = (await view.current(task, "card")).content ?? { title: "" };
  const { set, collided } = mergePatch(saw.card, intent.set ?? {}, current);
  const edit: EditIntent = { ...intent, set, status: await statusNow(view, intent, saw, row), assignee: undefined };
  if (edit.status === "done" && current.merge && intent.set?.merge !== null)
    fail(
      "INVALID_STATE",
      `${view.taskName(row.number)} has since been given work that is not merged, so it was not finished.`,
    );
  if (edit.status && row.status !== saw.status) collided.push("status");

  const { assignee } = intent;
  if (assignee !== undefined && !sameAssignee(assignee, saw.assignee) && !sameAssignee(assignee, row.assignee)) {
    if (isNewlyClaimed(saw, row)) {
      fail("ALREADY_CLAIMED", `${view.taskName(row.number)} has since been claimed, so it was not reassigned.`);
    }
    edit.assignee = assignee;
    if (!sameAssignee(row.assignee, saw.assignee)) collided.push("assignee");
  }
  for (const field of INSTRUCTIONS) {
    const [start, wanted, now] = [saw.card, intent.set, current].map((card) => fieldText(card, field));
    if (start && wanted && field in set && now !== start)
      edit.note = await withStart(view, edit, field, (saw.card as Values)[field], seen);
  }
  if (description) {
    const from = await view.description(task);
    const merged = await mergeText(from, description);
    edit.description = { from, to: merged.text };
    if (merged.collided) collided.push("description");
    if (description.from && description.to && description.from !== from)
      edit.note = await withStart(view, edit, "description", description.from, seen);
  }

  const events: LogEvent[] = [];
  if (collided.length > 0) for await (const event of view.log.events(task, after(seen))) events.push(event);
  const replaced: NonNullable<Note["replaced"]> = [];
  for (const field of collided) replaced.push(...((await replacedEdits(view, events, field, saw)) ?? []));
  return replaced.length > 0 ? { ...edit, note: { ...edit.note, replaced } } : edit;
}

/** A deletion that waited must not take work that its author never saw, and might not look for in the trash. */
async function requireUntouched(view: ProjectView, task: string, row: TaskRow, seen: number): Promise<void> {
  for (const events of [view.log.eventsAndComments(task, after(seen)), view.log.edits(task)]) {
    for await (const { at } of events) {
      if (at[0] <= seen || (await view.log.commitAt(at[0]))?.device === view.owner.device.id) continue;
      fail("VERSION_CONFLICT", `${view.taskName(row.number)} has since been changed elsewhere, so it was not deleted.`);
    }
  }
}

/** Null if what the intent was for has come about already. */
async function rebaseIntent(view: ProjectView, intent: Intent, seen: number): Promise<Intent | null> {
  switch (intent.type) {
    case "edit":
      return rebaseEdit(view, intent, seen);
    case "create":
      return { ...intent, status: await statusFor(view, null, intent.status, intent) };
    case "delete": {
      const row = await view.log.row(rowKey.task(intent.task));
      if (row && !row.deleted) await requireUntouched(view, intent.task, row, seen);
      return row?.deleted ? null : intent;
    }
    case "trash": {
      const row = await view.log.row(rowKey.task(intent.task));
      if (row && !isLive(row)) return null;
      if (row) await requireUntouched(view, intent.task, row, seen);
      return intent;
    }
    case "restore": {
      const row = await view.log.row(rowKey.task(intent.task));
      return row && isLive(row) ? null : intent;
    }
    case "record": {
      const { kind, id, saw, value } = intent;
      const row = await view.log.row(rowKey.record(kind, id));
      if (!value) return row && !row.deleted ? intent : null;
      if (row?.deleted && Object.keys(saw ?? {}).length > 0) fail("NOT_FOUND", `The ${kind} has since been deleted.`);
      const current = saw && (await view.record(kind, id))?.value;
      return current ? { ...intent, value: mergeRecord(saw, value, current) } : intent;
    }
    case "change": {
      const { change } = intent;
      if (change.type !== "comment.delete") return intent;
      const erased = await view.log.rows([rowKey.task(change.task), rowKey.comment(change.task, change.comment)]);
      return [...erased.values()].some((row) => (row as { deleted: boolean }).deleted) ? null : intent;
    }
    default:
      return intent;
  }
}

/** What a write that was made after entry `seen` means for the project as it is now. */
export async function rebase(view: ProjectView, intents: Intent[], seen: number): Promise<Intent[]> {
  const rebased: Intent[] = [];
  for (const intent of intents) {
    const now = await rebaseIntent(view, intent, seen);
    if (now) rebased.push(now);
  }
  return rebased;
}
