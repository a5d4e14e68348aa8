// Erases what has been in the trash for 30 days, as this device has counted them. No time in the log plays a part,
// since an author or a relay can backdate it.

import { toHex } from "@openmates/crypto";
import { type Commit, isInTrash, isPerson, OpenMatesError, rowKey } from "@openmates/protocol";
import { isBrowser, roleOf } from "../people/roster.ts";
import { type Project, projectHash } from "../project/project.ts";
import { COUNT_EVERY, countIsDue, noteCount, type TrashEntry, trashEntries } from "../replica/trash-index.ts";
import type { ProjectView } from "../replica/view.ts";
import { hasUnsent } from "../writes/outbox.ts";
import { deletionIntents } from "./change-tasks.ts";

const DAY = 86_400;
const KEPT_SECONDS = 30 * DAY;
/** The most that the time between two readings counts for. The limit holds both ways, so a correction undoes a jump. */
const LONGEST_STEP = 7 * DAY;
/** Leaves room in a commit for the records that go with the tasks. */
const BATCH = 50;
/** A command that erases in passing must not take long. The next one goes on. */
const MOST_AT_ONCE = 10 * BATCH;
const COUNT = "trash-ages";

interface Age {
  seconds: number;
  /** What `seconds` was when it was first found to be enough. A later reading must bear that out. */
  dueAt?: number;
}

interface Count {
  /** The clock's last reading. */
  time: number;
  /** By the entry that put tasks in the trash. */
  ages: Record<number, Age>;
}

function aged({ seconds: before, dueAt }: Age, step: number): Age {
  const seconds = before + step;
  return seconds < KEPT_SECONDS ? { seconds } : { seconds, dueAt: dueAt ?? seconds };
}

/** Adds the time since the last reading, and returns the tasks whose time is up. */
async function count(view: ProjectView, now: number): Promise<TrashEntry[]> {
  // Another process may just have done it.
  if (!(await countIsDue(view, now))) return [];
  const entries = await trashEntries(view);
  const last = await view.derived.get<Count>(COUNT);
  const step = Math.max(-LONGEST_STEP, Math.min(LONGEST_STEP, now - (last?.time ?? now)));
  const ages: Count["ages"] = {};
  for (const [, seq] of entries) ages[seq] ??= last?.ages[seq] ? aged(last.ages[seq], step) : { seconds: 0 };
  await view.derived.set(COUNT, entries.length > 0 ? { time: now, ages } : null);
  await noteCount(view, entries.length > 0 ? now : null);
  return entries.filter(([, seq]) => {
    const { seconds, dueAt = Infinity } = ages[seq] as Age;
    return seconds - dueAt >= COUNT_EVERY;
  });
}

/** An expiry's intent id follows from the first task that it erases. */
const onceFor = ([task, seq]: TrashEntry) => ["trash expired", task, seq];

/** Whether a commit of this account erased tasks because their time was up, and so was nobody's decision. */
export async function isExpiry(view: ProjectView, { intent, changes: [first] }: Commit): Promise<boolean> {
  if (first?.type !== "task.delete") return false;
  const seq = (await view.log.row(rowKey.task(first.task)))?.trashed;
  const id = seq && (await projectHash(view, "intent", view.account, ...onceFor([first.task, seq])));
  return !!id && toHex(id.subarray(0, 16)) === intent;
}

function erase(project: Project, batch: TrashEntry[]): Promise<void> {
  async function plan(view: ProjectView) {
    const rows = await view.knownTasks(batch.map(([task]) => task));
    const stillThere = batch.every(([task, seq]) => {
      const row = rows.get(task);
      return row && isInTrash(row) && row.trashed === seq;
    });
    // A write that waits may be the one that brings a task back. What is left over goes at the next count.
    if (!stillThere || (await hasUnsent(view))) return [];
    return deletionIntents(
      project.session,
      view,
      batch.map(([id]) => ({ id })),
    );
  }
  return project.land(plan, onceFor(batch[0] as TrashEntry));
}

/** It rides on another command, which it must not fail. */
export async function expireTrash(project: Project): Promise<void> {
  const { session } = project;
  try {
    const due = await project.updateDerived((view) => count(view, session.now()));
    const { computer, token } = session.services;
    if (due.length === 0 || !computer || token || !isPerson(await project.readConfirmed(roleOf))) return;
    if (await project.readConfirmed(isBrowser)) return;
    for (let start = 0; start < Math.min(due.length, MOST_AT_ONCE); start += BATCH)
      await erase(project, due.slice(start, start + BATCH));
    if (due.length > MOST_AT_ONCE) await project.updateDerived((view) => noteCount(view, 0));
  } catch (error) {
    if (!(error instanceof OpenMatesError)) throw error;
  }
}
