import { type Commit, fail, rowKey, shortId, suggest, type TaskRow } from "@openmates/protocol";
import type { Caller } from "../model/caller.ts";
import type { Note } from "../model/content.ts";
import type { LogEvent } from "../replica/log.ts";
import { type ProjectView, versionWritten } from "../replica/view.ts";

/** The edits of one commit that an undo would take back. */
export interface LastChange {
  /** What the undo's note says that it `undoes`: the commit's intent id, with a task's id if it is for that one only. */
  mark: string;
  /** Task → the versions that the commit wrote. */
  versions: Map<string, number[]>;
}

/** Changes with these origins are made in the background, so they are nobody's last change. */
const BACKGROUND = ["bridge", "webhook", "old-webhook-secret", "schedule"];

/** Whether the caller made this change: the person themselves, or with `ai` that very agent and thread. */
export function isOwn(
  view: ProjectView,
  event: LogEvent,
  note: Note | null | undefined,
  ai: Caller | undefined,
): boolean {
  const actor = "actor" in event.change ? event.change.actor : undefined;
  if (event.account !== view.account || actor !== ai?.ai) return false;
  return ai ? note?.thread === ai.thread : !BACKGROUND.includes(note?.origin ?? "");
}

async function* ownEntriesOn({ log, account }: ProjectView, task: string): AsyncGenerator<number> {
  for await (const event of log.events(task, { reverse: true, limit: 20 }))
    if (event.account === account) yield event.at[0];
}

function refuse(what: string): never {
  const advice = suggest("To take back your last edit of a task", "tasks.undo", { id: null });
  return fail("INVALID_STATE", `Your last change ${what}`, advice);
}

/**
 * The caller's newest commit on tasks, or on `only`, that is neither an undo nor undone. One that cannot be taken back
 * is refused, never passed over: undoing something older instead would be a surprise.
 */
export async function lastChange(
  view: ProjectView,
  only: string | undefined,
  ai: Caller | undefined,
): Promise<LastChange> {
  const undone = new Set<unknown>();
  for await (const seq of only ? ownEntriesOn(view, only) : view.log.ownEntries()) {
    const { intent, changes } = (await view.log.commitAt(seq)) as Commit;
    if (undone.has(intent)) continue;
    const versions = new Map<string, number[]>();
    let commented: string | undefined;
    for (const [index, change] of changes.entries()) {
      if (!("task" in change) || (only && change.task !== only) || undone.has(`${intent}/${change.task}`)) continue;
      const name = shortId(((await view.log.row(rowKey.task(change.task))) as TaskRow).number);
      if (!ai && change.type === "task.delete") refuse(`deleted or moved ${name}, which cannot be undone.`);
      if (!ai && !only && change.type === "comment.delete") refuse(`erased a comment on ${name} for good.`);
      const event = await view.log.event(change.task, [seq, index]);
      if (!event && !ai && !("actor" in change && change.actor))
        refuse(`was to ${name}, which has since been deleted.`);
      if (!event) continue;
      const note = await view.open(event, change.type === "comment.add" ? "comment" : "note");
      if (!isOwn(view, event, note, ai)) continue;
      if (note?.undoes) undone.add(note.undoes);
      else if (change.type === "comment.add") commented = name;
      else if (change.type === "task.create" && (note?.origin === "import" || note?.moved)) {
        refuse(`brought ${name} in from elsewhere, which undo does not take back.`);
      } else {
        versions.set(change.task, [...(versions.get(change.task) ?? []), versionWritten(change)]);
      }
    }
    if (versions.size > 0) return { mark: only ? `${intent}/${only}` : intent, versions };
    if (commented && !only && ![...undone].some((mark) => String(mark).startsWith(intent))) {
      refuse(`was a comment on ${commented}. Undo erases nothing, but the comment can be deleted.`);
    }
  }
  return fail("NOT_FOUND", `You have no change to undo ${only ? "on that task" : "in this project"}.`);
}
