// What others have done that concerns this account. It is worked out from the entries since it was last asked for,
// so that writes pay nothing for it. It holds places in the log and no text, so erasing needs nothing more.
import { type Change, type Commit, isClosed, type Position } from "@openmates/protocol";
import { isHeldUp } from "../model/summary.ts";
import type { Project } from "../project/project.ts";
import { readIndexed } from "../replica/access.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { fieldsEdited } from "../tasks/versions.ts";
import { ignoring } from "../util/ignoring.ts";
import {
  assignsMe,
  followsGiven,
  type Involvement,
  involvementIn,
  involvementName,
  namesMe,
  storedInvolvement,
} from "./following.ts";
import { isBulk } from "./recent.ts";
import { relayedIn } from "./relayed.ts";

/** Most pressing first. */
export const NEWS_KINDS = ["assigned", "mention", "unblocked", "comment", "changed"] as const;
export type NewsKind = (typeof NEWS_KINDS)[number];

/** `source` is the task whose event it is, if that is another one. */
export type NewsItem = [kind: NewsKind, task: string, at: Position, source?: string];

interface News {
  upTo: number;
  items: NewsItem[];
}

const NAME = "news";
const MOST_ITEMS = 500;
/** How far back a device looks the first time, so that a whole history is not news. */
const [FIRST_SECONDS, FIRST_ENTRIES] = [14 * 86_400, 2000];

async function firstEntry(view: ProjectView): Promise<number> {
  const { seq } = await view.head();
  return Math.max((await view.memberState(view.account))?.joinedAt ?? seq, seq - FIRST_ENTRIES);
}

/** This account's own imports and bulk edits are no news to it, and are costly to read. */
async function* commitsToRead(view: ProjectView, after: number): AsyncGenerator<[number, Commit][]> {
  let from = after;
  for (const [seq, device] of await view.log.largeEntries(after)) {
    if ((await view.ownerOfDevice(device)) !== view.account) continue;
    yield* view.changesSince(from, seq - 1);
    from = seq;
  }
  yield* view.changesSince(from);
}

/** The news that commits bring to the account of `view`. */
export class Reading {
  readonly items: NewsItem[] = [];
  readonly involvements = new Map<string, Involvement>();
  readonly #view: ProjectView;

  constructor(view: ProjectView) {
    this.#view = view;
  }

  async commit(seq: number, commit: Commit): Promise<void> {
    const view = this.#view;
    for (const [index, change] of commit.changes.entries()) {
      if (!("task" in change)) continue;
      const at: Position = [seq, index];
      const isSigner = commit.account === view.account;
      const origin = isSigner && !isBulk(commit) ? await this.#originOf(change, at) : undefined;
      // A commit may well be the user's own, so only the work that it frees is news.
      if (origin === "commit" && change.type === "task.update" && change.status === "done")
        await this.#unblocked(change.task, at);
      const isOwn = isSigner && origin !== "bridge";
      // An agent that names its own user means to reach them.
      if (isOwn && !("actor" in change && change.actor)) continue;
      const assigns = !isOwn && assignsMe(view, { change });
      if (assigns) this.items.push(["assigned", change.task, at]);
      // An import's tasks are news only to those whom it gives them.
      if (isBulk(commit) && change.type !== "task.update") continue;
      const event = await view.log.event(change.task, at);
      if (!event) continue;
      if (await namesMe(view, event)) this.#mentioned(change.task, event);
      else if (!isOwn && !assigns) await this.#followed(change.task, event);
      if (event.lifecycle?.from && isClosed(event.lifecycle.to) && !isOwn) await this.#unblocked(change.task, at);
    }
  }

  async #originOf(change: Change & { task: string }, at: Position): Promise<string | undefined> {
    const saysOrigin = change.type === "comment.add" || ("note" in change && change.note);
    const event = saysOrigin && (await this.#view.log.event(change.task, at));
    return event ? (await relayedIn(this.#view, event))?.origin : undefined;
  }

  #mentioned(task: string, { change, at }: LogEvent): void {
    this.items.push(["mention", task, at]);
    // Reading on from a task's last event does not come across the edits of its earlier comments.
    if (change.type === "comment.edit") this.involvements.set(task, [at[0], at]);
  }

  protected async follows(task: string, at: Position): Promise<boolean> {
    const view = this.#view;
    const known = this.involvements.get(task) ?? (await storedInvolvement(view, task));
    const involvement = await involvementIn(view, task, at, known);
    this.involvements.set(task, involvement);
    return followsGiven(view, task, involvement, at[0]);
  }

  async #followed(task: string, event: LogEvent): Promise<void> {
    const { change, at, lifecycle } = event;
    if ((change.type !== "comment.add" && change.type !== "task.update") || !(await this.follows(task, at))) return;
    if (change.type === "comment.add") this.items.push(["comment", task, at]);
    else if (lifecycle?.from === "blocked" && !isClosed(lifecycle.to)) this.items.push(["unblocked", task, at]);
    else if ((await fieldsEdited(this.#view, event)).length > 0) this.items.push(["changed", task, at]);
  }

  /** Whether a dependant is free is asked again when it is shown. */
  async #unblocked(task: string, at: Position): Promise<void> {
    const view = this.#view;
    for (const dependant of await view.tasks((await view.index.node(task)).dependants)) {
      if (isHeldUp(dependant) || isClosed(dependant.status) || !(await this.follows(dependant.id, at))) continue;
      this.items.push(["unblocked", dependant.id, at, task]);
    }
  }
}

/** Beyond the limit, the oldest of the least pressing kind go first. */
function newest(items: NewsItem[]): NewsItem[] {
  if (items.length <= MOST_ITEMS) return items;
  const rank = ([kind]: NewsItem): number => NEWS_KINDS.indexOf(kind);
  const kept = new Set(items.toSorted((a, b) => rank(b) - rank(a)).slice(-MOST_ITEMS));
  return items.filter((item) => kept.has(item));
}

/**
 * Brings the news up to the replica's head. A reader that cannot store it still gets it.
 * @param isUnread - Items that fail it are dropped.
 */
export async function readNews(
  project: Project,
  isUnread: (view: ProjectView, item: NewsItem) => Promise<boolean>,
): Promise<NewsItem[]> {
  const { from, news, involvements } = await readIndexed(project.local, async (view) => {
    const stored = await view.derived.get<News>(NAME);
    const { seq } = await view.head();
    const reading = new Reading(view);
    const earliest = stored ? 0 : project.session.now() - FIRST_SECONDS;
    for await (const commits of commitsToRead(view, stored?.upTo ?? (await firstEntry(view))))
      for (const [own, commit] of commits) if (commit.time >= earliest) await reading.commit(own, commit);
    const items: NewsItem[] = [];
    for (const item of [...(stored?.items ?? []), ...reading.items]) if (await isUnread(view, item)) items.push(item);
    return { from: stored, news: { upTo: seq, items: newest(items) }, involvements: reading.involvements };
  });
  if (from?.upTo === news.upTo && from.items.length === news.items.length) return news.items;
  const keep = async ({ derived }: ProjectView): Promise<void> => {
    // Another process may have got further, or a repair may have dropped the index.
    if ((await derived.get<News>(NAME))?.upTo !== from?.upTo) return;
    await derived.set(NAME, news);
    await derived.setClear([...involvements].map(([task, own]) => [involvementName(task), JSON.stringify(own)]));
  };
  await project.updateDerived(keep).catch(ignoring("STORAGE_ERROR", "LOCK_TIMEOUT"));
  return news.items;
}
