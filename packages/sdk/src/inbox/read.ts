import { hashFields } from "@openmates/crypto";
import { type ErrorData, OpenMatesError, type ProjectId } from "@openmates/protocol";
import type { Notice } from "../model/notice.ts";
import { acrossProjects } from "../project/across-projects.ts";
import type { Context } from "../project/context.ts";
import { phraseOffer } from "../project/phrase-offer.ts";
import type { Project } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import type { InboxEntry } from "./entry.ts";
import { EVERY_TASK, type Marks, marksOf, mergeMarks } from "./marks.ts";
import { NEWS_KINDS, type NewsItem, readNews } from "./news.ts";
import { type NewsEntry, newsEntries } from "./news-entries.ts";
import { tradeMarks } from "./share-marks.ts";
import { standingEntries } from "./standing.ts";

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
  /** How many of all are unread. */
  unread: number;
  /** The projects that could not be read. The others are listed all the same. */
  errors: InboxError[];
  /** The offer of a recovery phrase, while only this computer opens your account. Agents are not given it. */
  recovery?: Notice;
}

/** Gets the entries of the sources before it, and returns those that it keeps together with its own. */
export type InboxSource = (view: ProjectView, now: number, entries: InboxEntry[]) => Promise<InboxEntry[]>;

/** These come about by the clock, with no entry in the log. */
const LATE_KINDS = ["overdue", "quiet_claim"];
/** News, and what is merely late, come after what someone is waiting on. */
const LAST_KINDS = [...NEWS_KINDS, ...LATE_KINDS];

/** Reads each task's marks once, with the project's own laid under them. */
function marksReader(): (view: ProjectView, task: string | null) => Promise<Marks> {
  const known = new Map<string, Marks>();
  async function own(view: ProjectView, task: string): Promise<Marks> {
    if (!known.has(task)) known.set(task, await marksOf(view, task));
    return known.get(task) as Marks;
  }
  return async (view, task) => mergeMarks(await own(view, EVERY_TASK), task ? await own(view, task) : {});
}

async function itemsOf(project: Project, sources: InboxSource[]): Promise<InboxItem[]> {
  const now = project.session.now();
  const marks = marksReader();
  const isUnread = async (view: ProjectView, [, task, [seq]]: NewsItem): Promise<boolean> =>
    seq > ((await marks(view, task)).read?.seq ?? 0);
  const standing = await project.read(async (view) => {
    let entries = await standingEntries(view, now);
    for (const source of sources) entries = await source(view, now, entries);
    return entries;
  });
  const news = await readNews(project, isUnread);
  return project.readLocal(async (view) => {
    // A review, a question or a rejection already tells of the change of status.
    const told = new Set(
      standing.flatMap(({ kind, task_id, for_others }) => (for_others || LATE_KINDS.includes(kind) ? [] : task_id)),
    );
    const fresh = news.filter(([kind, task]) => kind !== "changed" || !told.has(task));
    const entries: NewsEntry[] = [...standing, ...(await newsEntries(view, fresh, now))];
    const items: InboxItem[] = [];
    for (const { seq: own, ...entry } of entries) {
      const { kind, task_id, since } = entry;
      const last = own ?? (task_id && (await view.events(task_id, { reverse: true, limit: 1 }).next()).value?.at[0]);
      const [seq, { read, snoozed }] = [last || 0, await marks(view, task_id)];
      const isRead = !!read && read.seq >= seq && (read.time >= since || (!!seq && !LATE_KINDS.includes(kind)));
      // Being named or given the task ends a snooze.
      const sleeps = snoozed && snoozed.until > now && (snoozed.seq >= seq || !["mention", "assigned"].includes(kind));
      items.push({
        item_id: hashFields("inbox item", project.id, kind, task_id ?? entry.title, own ?? since).slice(0, 16),
        ...entry,
        unread: !isRead,
        ...(sleeps && { snoozed_until: snoozed.until }),
        project: project.name,
        project_id: project.id,
      });
    }
    return items;
  });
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
  inbox.unread = inbox.items.filter(({ unread }) => unread).length;
  const recovery = caller ? undefined : await phraseOffer(session);
  if (recovery) inbox.recovery = recovery;
  if (input.limit === undefined) return inbox;
  return { ...inbox, items: inbox.items.slice(0, input.limit), total: inbox.items.length };
}
