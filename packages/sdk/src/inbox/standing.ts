import { assignedAccount, deadlineOf, HELD, isPerson, type Status } from "@openmates/protocol";
import type { InboxEntry } from "../model/inbox-entry.ts";
import { OPEN_BUCKETS, type TaskSummary } from "../model/summary.ts";
import { roleOf } from "../people/roster.ts";
import type { ProjectView } from "../replica/view.ts";
import { standingRejection } from "../tasks/details.ts";
import { presentRelated, quietSince } from "../tasks/present.ts";
import { fieldsEdited } from "../tasks/versions.ts";

/** These come about by the clock, with no entry in the log. */
export const LATE_KINDS = ["reminder", "overdue", "quiet_claim"];

/** The reasons for a block that only a person can lift. */
const QUESTIONS = ["needs_user_input", "waiting_for_approval", "missing_credentials", "ambiguous_requirement"];

/** The index ends a day in UTC, and no time zone ends it a whole day sooner. */
const ZONE_MARGIN = 24 * 60 * 60;

/** All work that is under way, and of the rest only what may be overdue. */
async function candidates(view: ProjectView, now: number): Promise<TaskSummary[]> {
  const found = [await view.select({ buckets: [...HELD] })];
  for (const bucket of OPEN_BUCKETS.filter((own) => !HELD.includes(own as Status))) {
    found.push(await view.index.dueBy(bucket, now + ZONE_MARGIN));
  }
  return found.flat();
}

/** Whom the work was done for. Someone who hands in their own work does so for whoever asked for it. */
async function ownersOf(view: ProjectView, { id, assignee, claim }: TaskSummary): Promise<(string | undefined)[]> {
  const creator = (await view.events(id, { limit: 1 }).next()).value?.account;
  const person = assignedAccount(assignee);
  if (!person) return [claim?.account ?? creator];
  return person === creator ? [] : [person, creator];
}

/** A review goes to its reviewer, or else to `owners`. If none of them can give it, it goes to all who can. */
export async function isAskedToReview(
  view: ProjectView,
  { card }: TaskSummary,
  owners: (string | undefined)[],
): Promise<boolean> {
  for (const accounts of [[card.reviewer], owners]) {
    const able: string[] = [];
    for (const account of accounts) if (account && isPerson(await roleOf(view, account))) able.push(account);
    if (able.length > 0) return able.includes(view.account);
  }
  return true;
}

/** How many of one's own edits are passed over in looking for what someone else did. */
const OWN_EDITS = 20;

/**
 * The entry that last made what waits on a task new to this account, or null if the person brought it about themselves.
 * A runner signs as its user, so on a task that has had a run every event counts.
 */
export async function lastStirred(view: ProjectView, id: string, kind: string): Promise<number | null> {
  const sparesOwn = ["review", "question"].includes(kind) && !(await view.task(id))?.card.ran;
  let passed = 0;
  for await (const event of view.events(id, { reverse: true, limit: 1 })) {
    const { account, change, lifecycle, at } = event;
    const isOwn = sparesOwn && account === view.account && !("actor" in change && change.actor);
    if (!isOwn || ++passed > OWN_EDITS || (await view.open(event, "note"))?.origin) return at[0];
    if (lifecycle) break;
  }
  return null;
}

/** How many events are searched for the request for a review. */
const EVENTS_SINCE_ASKED = 50;

/** The entry that handed the task in or named its reviewer, or 0 if that is far back. */
export async function lastAsked(view: ProjectView, id: string): Promise<number> {
  let seen = 0;
  for await (const event of view.events(id, { reverse: true, limit: 1 })) {
    if (event.lifecycle || (await fieldsEdited(view, event)).includes("reviewer")) return event.at[0];
    if (++seen === EVENTS_SINCE_ASKED) break;
  }
  return 0;
}

/** Reviews, questions, work that was sent back, overdue work and quiet claims: all, or those of `tasks`. */
export async function standingEntries(view: ProjectView, now: number, tasks?: TaskSummary[]): Promise<InboxEntry[]> {
  const role = await roleOf(view);
  if (!role) return [];
  const decides = isPerson(role);
  const entries: InboxEntry[] = [];
  for (const task of tasks ?? (await candidates(view, now))) {
    const add = (kind: string, since: number, detail: string | null = null): void => {
      entries.push({ kind, ...presentRelated(view, task), detail, since });
    };
    const { status, card, claim } = task;
    // An AI's work concerns the account that it runs for. Work that nobody has concerns everybody.
    const responsible = assignedAccount(task.assignee) ?? claim?.account;
    const concernsMe = responsible ? responsible === view.account : decides;
    if (status === "awaiting_approval" && decides) {
      const asked = await isAskedToReview(view, task, await ownersOf(view, task));
      const entry = { kind: "review", ...presentRelated(view, task), detail: null, since: task.updatedAt };
      entries.push({ ...entry, ...(!asked && { for_others: true }) });
    }
    if (status === "blocked" && decides && QUESTIONS.includes(card.blocked?.code ?? "")) {
      add("question", task.updatedAt, card.blocked?.text);
    }
    const assignedToMe = status === "in_progress" && assignedAccount(task.assignee) === view.account;
    const rejection = assignedToMe && (await standingRejection(view, task));
    if (rejection) add("rejected", rejection.created_at, rejection.message);
    const deadline = card.due === undefined ? now : deadlineOf(card.due);
    if (concernsMe && deadline < now) add("overdue", deadline);
    const quiet = claim && (concernsMe || role === "owner") && (await quietSince(view, task, now));
    if (quiet) add("quiet_claim", quiet);
  }
  return entries;
}
