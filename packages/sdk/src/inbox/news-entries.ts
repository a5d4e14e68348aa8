import { assignedAccount, isClosed } from "@openmates/protocol";
import type { InboxEntry } from "../model/inbox-entry.ts";
import { isHeldUp, type TaskSummary } from "../model/summary.ts";
import { presentActor } from "../people/actor.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { commentWords } from "../tasks/activity.ts";
import { presentRelated } from "../tasks/present.ts";
import { nameOf } from "../tasks/resolve.ts";
import { fieldLabel, fieldsEdited } from "../tasks/versions.ts";
import { shorten } from "../util/shorten.ts";
import type { NewsItem, NewsKind } from "./news.ts";
import { relayedIn } from "./relayed.ts";

export interface NewsEntry extends InboxEntry {
  /** The entry of the log that it tells of. */
  seq?: number;
}

const DETAIL_CHARACTERS = 300;
/** How many of a task's edits are looked at to say what changed. */
const EDITS_NAMED = 10;

/** News that no longer holds is not told. */
export function holds(view: ProjectView, kind: NewsKind, task: TaskSummary): boolean {
  if (kind === "assigned") return assignedAccount(task.assignee) === view.account && !isClosed(task.status);
  return kind !== "unblocked" || !(isHeldUp(task) || isClosed(task.status) || task.status === "blocked");
}

async function detailOf(view: ProjectView, [kind, , , source]: NewsItem, events: LogEvent[]): Promise<string | null> {
  const [event] = events as [LogEvent];
  if (kind === "assigned") return null;
  if (kind === "unblocked") {
    const dependency = source && (await view.task(source));
    return dependency ? `${nameOf(view, dependency)} is ${dependency.status}.` : null;
  }
  if (kind === "changed") {
    const fields = new Set<string>();
    for (const edit of events.slice(0, EDITS_NAMED))
      for (const field of await fieldsEdited(view, edit)) fields.add(field);
    const status = events.find(({ lifecycle }) => lifecycle)?.lifecycle?.to;
    return [...fields].map((field) => (field === "status" ? `status: ${status}` : fieldLabel(field))).join(", ");
  }
  const { change } = event;
  if (!("comment" in change)) return "In the description.";
  const added = change.type === "comment.add" ? event : await view.comment(change.task, change.comment);
  const { text, files } = await commentWords(view, added as LogEvent);
  return shorten((text || files).trim(), DETAIL_CHARACTERS);
}

/** One entry for each task and kind, which tells of the newest item and counts the rest. */
export async function newsEntries(view: ProjectView, items: NewsItem[], now: number): Promise<NewsEntry[]> {
  const groups = new Map<string, NewsItem[]>();
  for (const item of items.toReversed()) {
    const key = `${item[0]} ${item[1]}`;
    groups.set(key, [...(groups.get(key) ?? []), item]);
  }
  const tasks = new Map((await view.tasks(new Set(items.map(([, id]) => id)))).map((task) => [task.id, task]));
  const [entries, names] = [[] as NewsEntry[], new Map<string, string>()];
  for (const group of groups.values()) {
    const [item] = group as [NewsItem];
    const [kind, id] = item;
    const task = tasks.get(id);
    if (!task || !holds(view, kind, task)) continue;
    const found = await view.log.eventsAt(group.map(([, own, at, source]) => [source ?? own, at]));
    const events = found.filter((event): event is LogEvent => !!event && !event.deleted);
    const [event] = events;
    if (!event) continue;
    entries.push({
      kind,
      ...presentRelated(view, task),
      detail: await detailOf(view, item, events),
      since: Math.min(event.time, now),
      by: (await relayedIn(view, event))?.by ?? (await presentActor(view, event, names)).actor_display_name,
      count: events.length,
      seq: event.at[0],
    });
  }
  return entries.reverse();
}
