import { type Change, type Commit, fail, isInTrash, rowKey, suggest, type TaskRow } from "@openmates/protocol";
import type { Caller } from "../model/caller.ts";
import type { Note } from "../model/content.ts";
import type { Intent } from "../model/intents.ts";
import { mergePatch, type Values } from "../model/merge-fields.ts";
import { mergeLines } from "../model/merge-lines.ts";
import { metadataPatch } from "../model/metadata.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { Task } from "../model/task.ts";
import { fieldOf } from "../model/task-fields.ts";
import type { Context } from "../project/context.ts";
import type { LogEvent } from "../replica/log.ts";
import { type ProjectView, versionWritten } from "../replica/view.ts";
import { checkGraph, editIntents, type PlannedEdit, type TaskEdit } from "./change-tasks.ts";
import { isAssignable } from "./eligibility.ts";
import { isExpiry } from "./expire-trash.ts";
import { type FieldChange, historyOf } from "./history.ts";
import { failAsTrashed, findTrashed } from "./missing.ts";
import { presentTask } from "./present.ts";
import { nameOf, resolveTask } from "./resolve.ts";
import { readPart, type SeriesPart, seriesPartOf } from "./series.ts";
import { planRestoration, presentRestoration, type Restoration, trashedBy } from "./undelete.ts";
import { changedFields, fieldValue, publicNames, type TaskState, versionsOf } from "./versions.ts";
import { revertViews } from "./view-labels.ts";

/** A task after an undo. */
export interface UndoneTask extends Task {
  /** What the undo did to it. */
  undo: {
    /** What the undo changed. */
    changes: FieldChange[];
    /** Fields that stay, in whole or in part, because someone has changed them since. */
    kept: string[];
    /** Set if it came back from the trash. */
    undeleted?: true;
  };
}

/** What an undo took back. */
export interface Undo {
  /** The tasks that the change was to, as they now stand. */
  tasks: UndoneTask[];
  /** After tasks came back from the trash: what is not as it was before. */
  warnings?: string[];
}

interface UndoRequest {
  id?: string;
  write?: string;
  asAssignee?: boolean;
}

/** The edits of one commit that an undo would take back. */
interface LastChange {
  /** What the undo's note says that it `undoes`: the commit's intent id, with a task's id if it is for that one only. */
  mark: string;
  /** Task → the versions that the commit wrote. */
  versions: Map<string, number[]>;
  /** If the commit put tasks in the trash: those that are still there. */
  trashed?: TaskSummary[];
  /** If the commit is a part of a series: which. */
  inSeries?: SeriesPart;
}

/** Changes with these origins are made in the background, so they are nobody's last change. */
const BACKGROUND = ["bridge", "webhook", "old-webhook-secret", "schedule"];

/** Whether the caller made this change: the person themselves, or with `ai` that very agent and thread. */
function isOwn(view: ProjectView, event: LogEvent, note: Note | null | undefined, ai: Caller | undefined): boolean {
  const actor = "actor" in event.change ? event.change.actor : undefined;
  if (event.account !== view.account || actor !== ai?.ai) return false;
  return ai ? note?.thread === ai.thread : !BACKGROUND.includes(note?.origin ?? "");
}

async function* ownEntriesOn({ log, account }: ProjectView, task: string): AsyncGenerator<number> {
  for await (const event of log.events(task, { reverse: true, limit: 20 }))
    if (event.account === account) yield event.at[0];
}

async function entryOf({ log, account }: ProjectView, write: string): Promise<number> {
  const seq = await log.row(rowKey.intent(account, write));
  return seq ?? fail("NOT_FOUND", "That change was never applied, so there is nothing to undo.");
}

function refuse(what: string): never {
  const advice = suggest("To take back your last edit of a task", "tasks.undo", { id: null });
  return fail("INVALID_STATE", `Your last change ${what}`, advice);
}

/**
 * The caller's newest commit on tasks, or on `only`, that is neither an undo nor undone. One that cannot be taken back
 * is refused, never passed over: undoing something older instead would be a surprise.
 * @param write - Look at no commit but this one.
 */
async function lastChange(
  view: ProjectView,
  only: string | undefined,
  ai: Caller | undefined,
  write?: string,
): Promise<LastChange> {
  const undone = new Set<unknown>();
  const entries = write ? [await entryOf(view, write)] : only ? ownEntriesOn(view, only) : view.log.ownEntries();
  for await (const seq of entries) {
    const commit = (await view.log.commitAt(seq)) as Commit;
    const { intent, changes } = commit;
    if (undone.has(intent) || (await isExpiry(view, commit))) continue;
    const mark = only ? `${intent}/${only}` : intent;
    const versions = new Map<string, number[]>();
    const trashes = changes.some((change) => change.type === "task.trash" && (!only || change.task === only));
    if (trashes && !ai) {
      const trashed = (await trashedBy(view, seq, commit)).filter(({ id }) => !only || id === only);
      if (trashed.length > 0) return { mark, versions, trashed };
      if ([...undone].some((other) => String(other).startsWith(intent))) continue;
      refuse("deleted tasks that have since been brought back or erased.");
    }
    let commented: string | undefined;
    let inSeries: SeriesPart | undefined;
    for (const [index, change] of changes.entries()) {
      if (!("task" in change) || (only && change.task !== only) || undone.has(`${intent}/${change.task}`)) continue;
      const row = (await view.log.row(rowKey.task(change.task))) as TaskRow;
      const name = view.taskName(row.number);
      if (!ai && change.type === "task.delete") refuse(`erased or moved ${name}, which cannot be undone.`);
      if (!ai && !only && change.type === "comment.delete") refuse(`erased a comment on ${name} for good.`);
      const event = await view.log.event(change.task, [seq, index]);
      if (!event && !ai && !("actor" in change && change.actor))
        refuse(`was to ${name}, which has since been deleted.`);
      if (!event) continue;
      const note = await view.open(event, "comment" in change ? "comment" : "note");
      if (!isOwn(view, event, note, ai)) continue;
      inSeries = only ? undefined : seriesPartOf(note);
      if (inSeries && !note?.undoes) return { mark, versions, inSeries };
      if (note?.undoes) undone.add(note.undoes);
      else if (change.type === "task.restore") refuse(`brought ${name} back from the trash. Delete it again instead.`);
      else if (isInTrash(row)) failAsTrashed(name, `Your last change was to ${name}, which is now in the trash.`);
      else if (change.type === "comment.add") commented = name;
      else if (change.type === "comment.edit") refuse(`was to a comment on ${name}. Edit it again instead.`);
      else if (change.type === "task.create" && (note?.origin === "import" || note?.moved)) {
        refuse(`brought ${name} in from elsewhere, which undo does not take back.`);
      } else {
        versions.set(change.task, [...(versions.get(change.task) ?? []), versionWritten(change)]);
      }
      // All of it says the same.
      if (inSeries) break;
    }
    if (versions.size > 0) return { mark, versions };
    if (commented && !only && ![...undone].some((mark) => String(mark).startsWith(intent))) {
      refuse(`was a comment on ${commented}. Undo erases nothing, but the comment can be deleted.`);
    }
  }
  return fail("NOT_FOUND", `You have no change to undo ${only ? "on that task" : "in this project"}.`);
}

/** The task before and after the versions to take back, the task now, and the fields that others have changed since. */
async function statesAround(view: ProjectView, task: string, versions: number[], ai: Caller | undefined) {
  const states: { before?: TaskState; after?: TaskState; now?: TaskState } = {};
  const theirs = new Set<string>();
  for await (const { version, event, note, before, after } of versionsOf(view, task, Math.min(...versions))) {
    if (versions.includes(version)) Object.assign(states, { before: states.before ?? before, after });
    else if (states.after && !isOwn(view, event, note, ai)) {
      for (const field of changedFields(before, after)) theirs.add(field);
      // Someone is at work on it, and moving it or reassigning it would end their claim.
      if ("action" in event.change && event.change.action === "claim") theirs.add("status").add("assignee");
    }
    states.now = after;
  }
  return { ...(states as Required<typeof states>), theirs };
}

async function reversal(
  view: ProjectView,
  task: TaskSummary,
  versions: number[],
  ai: Caller | undefined,
): Promise<{ edit: TaskEdit; kept: string[]; lostAssignee?: boolean }> {
  const { before, after, now, theirs } = await statesAround(view, task.id, versions, ai);
  const later = new Set([...theirs, ...changedFields(after, now).filter((field) => fieldOf(field).revert !== "never")]);
  // Undo erases nothing, so a task that should not have been made is cancelled.
  if (before.status === null) return { edit: later.size > 0 ? {} : { status: "cancelled" }, kept: [...later] };
  const edit: TaskEdit = {};
  const set: Values = {};
  const kept: string[] = [];
  let lostAssignee = false;
  for (const field of changedFields(before, after)) {
    const { revert, merge, follows = field } = fieldOf(field);
    if (revert === "never") continue;
    const overwritten = later.has(field) || later.has(follows);
    // A field that merges is taken back item by item, so a later edit does not hold back all of it.
    if (overwritten && merge === "replace") kept.push(field);
    else if (field === "status") edit.status = before.status;
    else if (field === "assignee") {
      lostAssignee = !(await isAssignable(view, before.assignee));
      if (lostAssignee) kept.push(field);
      else edit.assignee = before.assignee;
    } else if (field === "description") {
      // The later edits are replayed on the old text, so where lines collide it is they that stand.
      const { text, collided } = mergeLines(before.description, { from: after.description, to: now.description });
      edit.description = { from: now.description, to: text };
      if (collided) kept.push(field);
    } else if (field === "metadata") {
      const since = metadataPatch(after.metadata, now.metadata) ?? {};
      const back = Object.entries(metadataPatch(after.metadata, before.metadata) ?? {});
      edit.metadata = Object.fromEntries(back.filter(([key]) => !Object.hasOwn(since, key)));
      if (back.some(([key]) => Object.hasOwn(since, key))) kept.push(field);
    } else set[field] = fieldValue(before, field);
  }
  return { edit: { ...edit, set: mergePatch(after.card, set, now.card).set }, kept, lostAssignee };
}

function versionsIn(changes: Change[]): Map<string, number[]> {
  return new Map(
    changes.flatMap((change) => (change.type === "task.update" ? [[change.task, [versionWritten(change)]]] : [])),
  );
}

/** Takes back the last commit or, if that ends a series, each of its parts. */
export async function undo(input: UndoRequest, context: Context): Promise<Undo> {
  const { inSeries, ...first } = await undoCommit(input, context);
  if (!inSeries) return first;
  const { series, part: last } = inSeries;
  const { tasks } = first;
  for (let part = last - 1; part >= 0; part--) {
    context.session.progress("Undoing", last - part, last + 1);
    tasks.push(...(await undoCommit(input, context, { series, part })).tasks);
  }
  if (last > 0) context.session.progress("Undoing", last + 1, last + 1);
  return tasks.length > 0 ? first : fail("INVALID_STATE", "Nothing was undone, because later edits stand.");
}

async function undoCommit(
  { id, write, asAssignee }: UndoRequest,
  { project, caller }: Context,
  inSeries?: SeriesPart,
): Promise<Undo & { inSeries?: SeriesPart }> {
  const given = inSeries;
  if (asAssignee && !caller)
    fail("USAGE", "asAssignee undoes an agent's change only from inside its own thread.", { field: "asAssignee" });
  const ai = caller && (caller.certain || asAssignee) ? { ...caller, certain: true } : undefined;
  let planned: { task: TaskSummary; kept: string[]; lostAssignee?: boolean }[] = [];
  let restoration: Restoration | undefined;
  return (await project()).write({
    async plan(view, newId) {
      const only = id === undefined ? id : ((await findTrashed(view, id)) ?? (await resolveTask(view, id)));
      const last = given ? undefined : await lastChange(view, only?.id, ai, write);
      inSeries = given ?? last?.inSeries;
      const part = inSeries && (await readPart(view, inSeries));
      const { mark, versions, trashed }: LastChange = part
        ? { mark: part.intent, versions: versionsIn(part.changes) }
        : (last as LastChange);
      if (trashed && caller) fail("FORBIDDEN", "An agent cannot bring a task back from the trash. A person must.");
      restoration = trashed && (await planRestoration(view, trashed, { undoes: mark }));
      if (restoration) return restoration.intents;
      const edits: PlannedEdit[] = [];
      planned = [];
      for (const task of await view.tasks(versions.keys())) {
        const { edit, kept, lostAssignee } = await reversal(view, task, versions.get(task.id) as number[], ai);
        edits.push([task, { ...edit, note: { origin: "restore", undoes: mark, ...inSeries } }]);
        planned.push({ task, kept: publicNames(kept), lostAssignee });
      }
      await checkGraph(view, edits);
      const intents: Intent[] = [];
      for (const [task, edit] of edits)
        intents.push(...(await editIntents(view, task, edit, { caller: ai ?? caller, newId })));
      return part ? [...intents, ...(await revertViews(view, part.changes))] : intents;
    },
    async result(view, landed): Promise<Undo & { inSeries?: SeriesPart }> {
      if (restoration) {
        const { tasks, warnings } = await presentRestoration(view, restoration);
        return {
          tasks: tasks.map((task) => ({ ...task, undo: { changes: [], kept: [], undeleted: true } })),
          warnings,
        };
      }
      if (landed.length === 0) {
        if (inSeries) return { tasks: [], inSeries };
        const lost = planned.find(({ lostAssignee }) => lostAssignee);
        if (lost)
          fail(
            "INVALID_STATE",
            `Nothing was undone, because ${nameOf(view, lost.task)} can no longer be given to its earlier assignee.`,
          );
        const since = planned.map(
          ({ task, kept }) => `${nameOf(view, task)} (${kept.join(", ") || "already as it was"})`,
        );
        fail("INVALID_STATE", `Nothing was undone, because later edits stand on ${since.slice(0, 5).join("; ")}.`);
      }
      const tasks: UndoneTask[] = [];
      for (const { task, kept } of planned) {
        const change = landed.find((own) => own.type === "task.update" && own.task === task.id);
        const [entry] = change && "base" in change ? await historyOf(view, task.id, change.base) : [];
        const presented = await presentTask(view, await resolveTask(view, task.id));
        tasks.push({ ...presented, undo: { changes: entry?.changes ?? [], kept } });
      }
      return { tasks, inSeries };
    },
  });
}
