// A writer lays its commit over the replica, and asks the inbox what each subscribed member would find there.
import { assignedAccount, type Commit, MOST_WAKES, type Wake } from "@openmates/protocol";
import { involvedBy } from "../inbox/following.ts";
import { endsSnooze } from "../inbox/marks.ts";
import { Reading } from "../inbox/news.ts";
import { holds } from "../inbox/news-entries.ts";
import { LATE_KINDS, lastStirred, standingEntries } from "../inbox/standing.ts";
import type { InboxEntry } from "../model/inbox-entry.ts";
import type { TaskSummary } from "../model/summary.ts";
import type { InboxExtension } from "../project/services.ts";
import type { Session } from "../project/session.ts";
import { Replica } from "../replica/replica.ts";
import type { ProjectView } from "../replica/view.ts";
import { Overlay } from "../store/overlay.ts";
import type { Unsent } from "../sync/pull.ts";
import { appendUnsent } from "../writes/forecast.ts";

/** So that a write costs the same in any discussion, only these of a task's events say who takes part. */
const [NEWEST_EVENTS, FIRST_EVENTS] = [200, 20];
const WAKES_EACH = 20;

/** Only the relay knows who has chosen to follow a task, so here everybody does. */
class OthersReading extends Reading {
  protected override async follows(): Promise<boolean> {
    return true;
  }
}

/** One view serves each account in turn, so that what it has opened is opened once. */
const seenBy = (view: ProjectView, account: string): ProjectView => Object.assign(view, { account });

/** For each of `accounts` that has a part in a task, the last entry before `seq` that gave it one. */
async function involvements(view: ProjectView, task: TaskSummary, seq: number, accounts: string[]) {
  const found = new Map<string, number>();
  async function look(reverse: boolean, most: number): Promise<boolean> {
    let seen = 0;
    for await (const event of view.eventsAndComments(task.id, { reverse, limit: FIRST_EVENTS })) {
      if (event.at[0] >= seq) continue;
      const open = accounts.filter((account) => !found.has(account));
      if (open.length === 0) break;
      if (++seen > most) return false;
      for (const account of await involvedBy(view, event, open)) found.set(account, event.at[0]);
    }
    return true;
  }
  if (await look(true, NEWEST_EVENTS)) return found;
  await look(false, FIRST_EVENTS);
  const assignee = assignedAccount(task.assignee);
  return assignee && !found.has(assignee) ? found.set(assignee, 1) : found;
}

async function newsWakes(view: ProjectView, commit: Commit, accounts: string[]): Promise<Wake[]> {
  const seq = commit.seen.seq + 1;
  const known = new Map<string, Map<string, number>>();
  const wakes: Wake[] = [];
  for (const account of accounts) {
    const reading = new OthersReading(seenBy(view, account));
    await reading.commit(seq, commit);
    const tasks = new Map((await view.tasks(new Set(reading.items.map(([, id]) => id)))).map((own) => [own.id, own]));
    for (const [kind, id] of reading.items) {
      const task = tasks.get(id);
      if (!task || !holds(view, kind, task)) continue;
      if (endsSnooze(kind)) {
        wakes.push({ account, task: id, direct: true });
        continue;
      }
      if (!known.has(id)) known.set(id, await involvements(view, task, seq, accounts));
      wakes.push({ account, task: id, involved: known.get(id)?.get(account) ?? 0 });
    }
  }
  return wakes;
}

/** A review's detail follows its landing, of which only a failure asks anything new of the reviewer. */
const sameness = ({ kind, task_id, detail, hash }: InboxEntry & { hash?: string }): string =>
  JSON.stringify([kind, task_id, kind !== "review" && detail, hash]);

/** What waits on these tasks for each account, and does not merely come about by the clock. */
async function waiting(view: ProjectView, ids: Set<string>, now: number, accounts: string[], more?: InboxExtension) {
  const tasks = await view.tasks(ids);
  const found = new Map<string, Wake & { kind: string }>();
  for (const account of tasks.length > 0 ? accounts : []) {
    const own = await standingEntries(seenBy(view, account), now, tasks);
    for (const entry of more ? await more.entriesFor(view, now, own, tasks) : own) {
      const { kind, task_id: task, for_others } = entry;
      if (!task || for_others || LATE_KINDS.includes(kind)) continue;
      found.set(account + sameness(entry), { account, task, kind, direct: kind === "review" });
      if (kind === "review" && tasks.find(({ id }) => id === task)?.card.merge === "failed")
        found.set(`${account} ${task} did not merge`, { account, task, kind });
    }
  }
  return found;
}

/** Of too many, those stay that are surest to wake someone. */
function mostPressing(wakes: Wake[]): Wake[] {
  const rank = ({ direct, involved }: Wake): number => (direct ? 0 : involved === undefined ? 1 : involved ? 2 : 3);
  const [told, counts] = [new Set<string>(), new Map<string, number>()];
  const kept: [place: number, wake: Wake][] = [];
  for (const wake of wakes.toSorted((a, b) => rank(a) - rank(b))) {
    const { account, task } = wake;
    const count = counts.get(account) ?? 0;
    if (count === WAKES_EACH || told.has(account + task)) continue;
    told.add(account + task);
    counts.set(account, count + 1);
    kept.push([count, wake]);
  }
  return kept
    .sort(([a], [b]) => a - b)
    .slice(0, MOST_WAKES)
    .map(([, wake]) => wake);
}

/** Those of `accounts` for whom the commit puts something in the inbox. */
export async function wakesFor(
  session: Session,
  replica: Replica,
  unsent: Unsent,
  accounts: string[],
): Promise<Wake[]> {
  const { commit } = unsent;
  const more = await session.services.inbox?.();
  // A comment is news, and changes nothing of what waits on its task.
  const ids = new Set(
    commit.changes.flatMap((change) => {
      if (change.type === "record.put") return more?.taskOf(change.kind, change.id) ?? [];
      return "task" in change && change.type.startsWith("task.") ? change.task : [];
    }),
  );
  if (ids.size === 0 && !commit.changes.some((change) => "task" in change)) return [];
  const onOverlay = () => new Replica(new Overlay(replica.log.transaction), replica.owner).loadTaskKeys();
  const now = session.now();
  const before = await waiting(await onOverlay(), ids, now, accounts, more);
  const view = await onOverlay();
  await appendUnsent(view, unsent);
  await view.refreshIndex();
  const wakes = await newsWakes(view, commit, accounts);
  for (const [name, { kind, ...wake }] of await waiting(view, ids, now, accounts, more))
    if (!before.has(name) && (await lastStirred(seenBy(view, wake.account), wake.task, kind)) !== null)
      wakes.push(wake);
  return mostPressing(wakes);
}
