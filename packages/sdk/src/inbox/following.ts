import { assignedAccount, endOfEntry, followsAt, type Position } from "@openmates/protocol";
import { currentComment, versionBefore } from "../replica/comments.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { mentionsOf } from "../tasks/activity.ts";
import { partBefore } from "../tasks/versions.ts";
import { marksOf } from "./marks.ts";

/** Text from another tracker, or from git, names the people there. */
const isForeign = (content: { origin?: string } | null | undefined): boolean =>
  ["import", "bridge", "webhook", "restore", "commit"].includes(content?.origin ?? "");

/** The accounts that a comment or a description names where it did not before. */
async function namedBy(view: ProjectView, event: LogEvent): Promise<string[]> {
  const namedIn = async (text = ""): Promise<string[]> =>
    (await mentionsOf(view, text, event.at[0])).map(({ account_id }) => account_id);
  const comment = await view.open(event, "comment");
  const named = await namedIn(comment ? comment.message : (await view.open(event, "body"))?.description);
  if (named.length === 0 || isForeign(comment || (await view.open(event, "note")))) return [];
  let before: string | undefined;
  if (!comment) before = (await partBefore(view, event, "body"))?.description;
  else if (event.change.type === "comment.edit")
    before = (await view.open(await versionBefore(view, event.change), "comment"))?.message;
  const known = await namedIn(before);
  return named.filter((account) => !known.includes(account));
}

/** A writer asks about one event for each member in turn. */
const lastNamed = new WeakMap<ProjectView, [at: string, accounts: string[]]>();

export async function namesMe(view: ProjectView, event: LogEvent): Promise<boolean> {
  const [at, last] = [event.at.join(), lastNamed.get(view)];
  const accounts = last?.[0] === at ? last[1] : await namedBy(view, event);
  lastNamed.set(view, [at, accounts]);
  return accounts.includes(view.account);
}

const assignedBy = ({ change }: Pick<LogEvent, "change">): string | undefined =>
  ("assignee" in change && assignedAccount(change.assignee)) || undefined;

export const assignsMe = ({ account }: ProjectView, event: Pick<LogEvent, "change">): boolean =>
  assignedBy(event) === account;

async function involvesAuthor(view: ProjectView, event: LogEvent): Promise<boolean> {
  const { change } = event;
  // Whoever imports or bridges a tracker has not created all its tasks.
  if (change.type === "task.create")
    return !["import", "bridge"].includes((await view.open(event, "note"))?.origin ?? "");
  if (change.type === "comment.add") return !isForeign(await view.open(event, "comment"));
  // Whoever hands work in must hear the verdict, also on a task that is not theirs.
  if (event.lifecycle?.to === "awaiting_approval") return !isForeign(await view.open(event, "note"));
  return change.type === "task.update" && change.action === "claim";
}

/** Those of `accounts` to whom an event gives a part in its task. */
export async function involvedBy(view: ProjectView, event: LogEvent, accounts: string[]): Promise<string[]> {
  const involved = [assignedBy(event)];
  const unsettled = accounts.filter((account) => !involved.includes(account));
  if (unsettled.includes(event.account) && (await involvesAuthor(view, event))) involved.push(event.account);
  if (unsettled.some((account) => account !== event.account)) {
    const { edit } = await currentComment(view, event);
    const named = [...(await namedBy(view, event)), ...(edit ? await namedBy(view, edit) : [])];
    involved.push(...named.filter((account) => account !== event.account));
  }
  return accounts.filter((account) => involved.includes(account));
}

async function involvesMe(view: ProjectView, event: LogEvent): Promise<boolean> {
  return (await involvedBy(view, event, [view.account])).length > 0;
}

/** The last entry that gave this account a part in a task, or 0, as of the event at `upTo`. */
export type Involvement = [seq: number, upTo: Position];

/** Reads on from `known` as far as the event before `before`. */
export async function involvementIn(
  view: ProjectView,
  task: string,
  before: Position,
  known: Involvement = [0, [0, 0]],
): Promise<Involvement> {
  let [seq, upTo] = known;
  for await (const event of view.log.eventsAndComments(task, { beyond: upTo, limit: 20 })) {
    if ((event.at[0] - before[0] || event.at[1] - before[1]) >= 0) break;
    if (await involvesMe(view, event)) [seq] = event.at;
    upTo = event.at;
  }
  return [seq, upTo];
}

export const involvementName = (task: string): string => `involved/${task}`;

export async function storedInvolvement(view: ProjectView, task: string): Promise<Involvement | undefined> {
  return JSON.parse((await view.derived.getClear(involvementName(task))) ?? "null") ?? undefined;
}

export async function followsGiven(
  view: ProjectView,
  task: string,
  [involved]: Involvement,
  seq: number,
): Promise<boolean> {
  return followsAt((await marksOf(view, task)).follows, involved, seq);
}

/** @param most - Past this many events it gives up, and says yes. */
export async function isFollowing(view: ProjectView, task: string, most = Infinity): Promise<boolean> {
  const { follows } = await marksOf(view, task);
  const [involved, upTo] = (await storedInvolvement(view, task)) ?? [0, undefined];
  const chosenAt = follows?.seq ?? 0;
  if (follows?.on || involved > chosenAt) return true;
  let seen = 0;
  const beyond = upTo && upTo[0] > chosenAt ? upTo : endOfEntry(chosenAt);
  for await (const event of view.log.eventsAndComments(task, { beyond, limit: 4 }))
    if (++seen > most || (await involvesMe(view, event))) return true;
  return false;
}
