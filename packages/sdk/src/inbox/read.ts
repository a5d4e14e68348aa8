import { hashFields } from "@openmates/crypto";
import { type ErrorData, OpenMatesError, type ProjectId } from "@openmates/protocol";
import type { InboxEntry } from "../model/inbox-entry.ts";
import type { Notice } from "../model/notice.ts";
import { acrossProjects } from "../project/across-projects.ts";
import type { Context } from "../project/context.ts";
import { phraseOffer } from "../project/phrase-offer.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { EVERY_TASK, endsSnooze, type Marks, marksOf, mergeMarks } from "./marks.ts";
import { NEWS_KINDS, type NewsItem, readNews } from "./news.ts";
import { type NewsEntry, newsEntries } from "./news-entries.ts";
import { forgetSnoozes, reminders } from "./reminders.ts";
import { tradeMarks } from "./share-marks.ts";
import { LATE_KINDS, lastAsked, lastStirred, standingEntries } from "./standing.ts";

/** One thing that waits for a person, with its project. */
export interface InboxItem extends InboxEntry {
  /** Stays the same until there is something new to tell. */
  item_id: string;
  /** News leaves the inbox once it is read. What waits for a decision stays, and is then false. */
  unread: boolean;
  /** When a snoozed item comes back. Only `all` lists those. */
  snoozed_until?: number;
  /** The project's name. */
  project: string;
  /** The project's id. */
  project_id: ProjectId;
}

/** Why one project could not be read. */
export interface InboxError extends ErrorData {
  /** The project's name. */
  project: string;
}

/** What waits for a person in their projects. */
export interface Inbox {
  /** What someone waits on comes first, oldest first. News follows, and then overdue work and quiet claims. */
  items: InboxItem[];
  /** How many there are in all, if a limit was given. */
  total?: number;
  /** How many of all are unread, and not snoozed. */
  unread: number;
  /** The projects that could not be read. The others are listed all the same. */
  errors: InboxError[];
  /** The offer of a recovery phrase, while only this computer opens your account. Agents are not given it. */
  recovery?: Notice;
}

/** Gets the entries of the sources before it, and returns those that it keeps together with its own. */
export type InboxSource = (view: ProjectView, now: number, entries: InboxEntry[]) => Promise<InboxEntry[]>;

/** News, and what is merely late, come after what someone is waiting on. */
const LAST_KINDS = [...NEWS_KINDS, ...LATE_KINDS];

/** What an item is, and the entry that it tells of. */
type About = [kind: string, seq: number];

const sleepsAt = (time: number, snoozed: Marks["snoozed"], [kind, seq]: About): boolean =>
  !!snoozed && snoozed.until > time && (snoozed.seq >= seq || !endsSnooze(kind));

/** Reads each task's marks once, with the project's own laid under them. To read everything spares what is snoozed. */
function marksReader(): (view: ProjectView, task: string | null, about?: About) => Promise<Marks> {
  const known = new Map<string, Marks>();
  async function own(view: ProjectView, task: string): Promise<Marks> {
    if (!known.has(task)) known.set(task, await marksOf(view, task));
    return known.get(task) as Marks;
  }
  return async (view, task, about = ["reminder", 0]) => {
    const [{ read }, marks] = [await own(view, EVERY_TASK), task ? await own(view, task) : {}];
    const wasHidden = read && read.time >= (marks.snoozed?.time ?? 0) && sleepsAt(read.time, marks.snoozed, about);
    return read && !wasHidden ? mergeMarks({ read }, marks) : marks;
  };
}

async function itemsOf(project: Project, sources: InboxSource[]): Promise<InboxItem[]> {
  const now = project.session.now();
  const marks = marksReader();
  const isUnread = async (view: ProjectView, [kind, task, [seq]]: NewsItem): Promise<boolean> =>
    seq > ((await marks(view, task, [kind, seq])).read?.seq ?? 0);
  const standing = await project.read(async (view) => {
    let entries = await standingEntries(view, now);
    for (const source of sources) entries = await source(view, now, entries);
    return entries;
  });
  const news = await readNews(project, isUnread);
  const { items, spent } = await project.readLocal(async (view) => {
    // A review, a question or a rejection already tells of the change of status.
    const told = new Set(
      standing.flatMap(({ kind, task_id, for_others }) => (for_others || LATE_KINDS.includes(kind) ? [] : task_id)),
    );
    const fresh = news.filter(([kind, task]) => kind !== "changed" || !told.has(task));
    const entries: NewsEntry[] = [...standing, ...(await newsEntries(view, fresh, now))];
    const { entries: owed, spent } = await reminders(view, marks, entries, now);
    const items: InboxItem[] = [];
    for (const { seq: own, ...entry } of [...entries, ...owed] as NewsEntry[]) {
      const { kind, task_id, since } = entry;
      const isLate = LATE_KINDS.includes(kind);
      const last = own ?? (task_id ? await lastStirred(view, task_id, kind) : 0);
      const seq = last ?? 0;
      const mayWake = kind === "review" && !entry.for_others && task_id && (await marks(view, task_id)).snoozed;
      const about: About = mayWake ? ["asked", await lastAsked(view, task_id)] : [kind, seq];
      const { read, snoozed } = await marks(view, task_id, about);
      const byLog = !isLate && last !== 0;
      const isRead = (byLog && last === null) || (!!read && read.seq >= seq && (byLog || read.time >= since));
      items.push({
        item_id: hashFields("inbox item", project.id, kind, task_id ?? entry.title, byLog ? seq : since).slice(0, 16),
        ...entry,
        unread: !isRead,
        ...(sleepsAt(now, snoozed, about) && { snoozed_until: snoozed?.until }),
        project: project.name,
        project_id: project.id,
      });
    }
    return { items, spent };
  });
  await forgetSnoozes(project, spent);
  return items;
}

export interface InboxRequest {
  project?: string;
  limit?: number;
  all?: boolean;
}

/** @param sources - More kinds of item, from packages that the SDK does not know. */
export async function readInbox(
  input: InboxRequest,
  { session, caller, project: named }: Context,
  sources: InboxSource[],
): Promise<Inbox> {
  const isNamed = input.project !== undefined;
  const projects = isNamed ? [await named()] : await session.projects();
  await tradeMarks(session);
  const inbox: Inbox = { items: [], unread: 0, errors: [] };
  for (const outcome of await acrossProjects(projects, (project) => itemsOf(project, sources))) {
    if ("result" in outcome) {
      for (const item of outcome.result)
        if (input.all || !(item.for_others || item.snoozed_until)) inbox.items.push(item);
      continue;
    }
    const { error } = outcome;
    if (isNamed || !(error instanceof OpenMatesError) || error.code === "INTEGRITY_ERROR") throw error;
    inbox.errors.push({ project: outcome.project.name, ...error.data });
  }
  inbox.items.sort((a, b) => LAST_KINDS.indexOf(a.kind) - LAST_KINDS.indexOf(b.kind) || a.since - b.since);
  inbox.unread = inbox.items.filter(({ unread, snoozed_until }) => unread && !snoozed_until).length;
  const recovery = caller ? undefined : await phraseOffer(session);
  if (recovery) inbox.recovery = recovery;
  if (input.limit === undefined) return inbox;
  return { ...inbox, items: inbox.items.slice(0, input.limit), total: inbox.items.length };
}
