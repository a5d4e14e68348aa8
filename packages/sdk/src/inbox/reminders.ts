// A snoozed task comes back even if its news has been read, since people open a task before they put it off.
import { isClosed } from "@openmates/protocol";
import type { InboxEntry } from "../model/inbox-entry.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { presentRelated } from "../tasks/present.ts";
import { ignoring } from "../util/ignoring.ts";
import { isReminderOwed, type Marks, SNOOZED } from "./marks.ts";

type MarksOf = (view: ProjectView, task: string) => Promise<Marks>;
type Spent = [name: string, until: string][];

/** One entry for each snoozed task that none of `others` tells of, and the snoozes that are over and done with. */
export async function reminders(
  view: ProjectView,
  marks: MarksOf,
  others: InboxEntry[],
  now: number,
): Promise<{ entries: InboxEntry[]; spent: Spent }> {
  const prefix = `${SNOOZED}${view.project}/`;
  const told = new Set(others.flatMap(({ task_id, for_others }) => (for_others ? [] : task_id)));
  const [entries, spent] = [[] as InboxEntry[], [] as Spent];
  for await (const [id, noted] of view.deviceData.scanClear(prefix)) {
    const [own, task] = [await marks(view, id), await view.task(id)];
    const until = own.snoozed?.until ?? 0;
    const isOpen = task && !isClosed(task.status);
    // A snooze from another device may be of a task that this one has yet to fetch.
    const isOver = !isOpen && until <= now && (own.snoozed?.seq ?? 0) <= (await view.head()).seq;
    if (!isReminderOwed(own) || isOver) spent.push([prefix + id, noted]);
    else if (isOpen && !told.has(id))
      entries.push({ kind: "reminder", ...presentRelated(view, task), detail: null, since: Math.min(until, now) });
  }
  return { entries, spent };
}

/** So that the inbox does not cost every snooze that there has been. One that was set again meanwhile stays. */
export async function forgetSnoozes(project: Project, spent: Spent): Promise<void> {
  if (spent.length === 0) return;
  await project.session
    .updateDevice(async (data) => {
      for (const [name, until] of spent) if ((await data.getClear(name)) === until) await data.setClear([[name, null]]);
    })
    .catch(ignoring("STORAGE_ERROR", "LOCK_TIMEOUT"));
}
