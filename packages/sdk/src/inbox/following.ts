import { assignedAccount, endOfEntry, type Position } from "@openmates/protocol";
import { currentComment, versionBefore } from "../replica/comments.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { mentionsOf } from "../tasks/activity.ts";
import { partBefore } from "../tasks/versions.ts";
import { marksOf } from "./marks.ts";

/** Text from another tracker, or from git, names the people there. */
const isForeign = (content: { origin?: string } | null | undefined): boolean =>
  ["import", "bridge", "webhook", "restore", "commit"].includes(content?.origin ?? "");

/** Whether a comment or a description names this account where it did not before. */
export async function namesMe(view: ProjectView, event: LogEvent): Promise<boolean> {
  const names = async (text = ""): Promise<boolean> =>
    (await mentionsOf(view, text, event.at[0])).some(({ account_id }) => account_id === view.account);
  const comment = await view.open(event, "comment");
  if (comment) {
    if (isForeign(comment) || !(await names(comment.message))) return false;
    if (event.change.type !== "comment.edit") return true;
    return !(await names((await view.open(await versionBefore(view, event.change), "comment"))?.message));
  }
  if (!(await names((await view.open(event, "body"))?.description))) return false;
  return (
    !isForeign(await view.open(event, "note")) && !(await names((await partBefore(view, event, "body"))?.description))
  );
}

export function assignsMe({ account }: ProjectView, { change }: Pick<LogEvent, "change">): boolean {
  return "assignee" in change && assignedAccount(change.assignee) === account;
}

async function involvesMe(view: ProjectView, event: LogEvent): Promise<boolean> {
  const { change, account } = event;
  if (assignsMe(view, event)) return true;
  if (account !== view.account) {
    const { edit } = await currentComment(view, event);
    return (await namesMe(view, event)) || (!!edit && namesMe(view, edit));
  }
  // Whoever imports or bridges a tracker has not created all its tasks.
  if (change.type === "task.create")
    return !["import", "bridge"].includes((await view.open(event, "note"))?.origin ?? "");
  if (change.type === "comment.add") return !isForeign(await view.open(event, "comment"));
  // Whoever hands work in must hear the verdict, also on a task that is not theirs.
  if (event.lifecycle?.to === "awaiting_approval") return !isForeign(await view.open(event, "note"));
  return change.type === "task.update" && change.action === "claim";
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

/** A choice holds until the person takes part anew. */
export async function followsGiven(
  view: ProjectView,
  task: string,
  [involved]: Involvement,
  seq: number,
): Promise<boolean> {
  const { follows } = await marksOf(view, task);
  if (!follows || follows.seq < involved) return involved > 0;
  return follows.on ? follows.seq < seq || involved > 0 : false;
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
