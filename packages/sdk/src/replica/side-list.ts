import { assignedAccount, assignedAi, isClosed } from "@openmates/protocol";
import {
  BUCKET_LETTERS,
  type Bucket,
  bucketOf,
  orderKey,
  orderPrefix,
  ownDue,
  type TaskSummary,
} from "../model/summary.ts";
import { sortable } from "../store/store.ts";

/**
 * Finds what list order cannot, without reading a whole bucket: closed tasks by their last change, latest first, the
 * unhindered `todo` tasks that are meant for an agent or have a holder, and tasks that were placed away from their due
 * date. Other tasks have no entry, so writing them costs nothing.
 */
export type SideEntry = [key: string, number: number, version: number];

const TIME_DIGITS = 12;
const LAST = 10 ** TIME_DIGITS - 1;

/** Sorts the greatest first. */
export const descending = (number: number): string => sortable(Math.max(0, LAST - number), TIME_DIGITS);

const HOLDER_CHARACTERS = 36;

/** Starts the keys of the tasks that an account or an AI is assigned, or that a thread is tied to. */
export const holderPrefix = (holder: string): string => `@${holder.slice(0, HOLDER_CHARACTERS)} `;

function sideKeysOf(task: TaskSummary): string[] {
  const { card, number, assignee } = task;
  const bucket = bucketOf(task);
  if (isClosed(task.status)) return [BUCKET_LETTERS[bucket] + descending(task.updatedAt) + descending(number)];
  if (bucket !== "todo") return [];
  const holders = [assignedAi(assignee), assignedAccount(assignee), card.link?.id, card.claimThread];
  const prefixes = holders.flatMap((holder) => (holder ? holderPrefix(holder) : []));
  if (card.autoClaim || card.ran || assignedAi(assignee)) prefixes.push(BUCKET_LETTERS[bucket]);
  return prefixes.map((prefix) => prefix + orderKey(task));
}

/** Starts the keys of a bucket's displaced tasks. Then come the place that the due date gives, `|`, and the order key. */
export const displacedPrefix = (bucket: Bucket): string => `!${BUCKET_LETTERS[bucket]}`;

function displacedKeysOf(task: TaskSummary): string[] {
  const { card } = task;
  if (card.due === undefined || card.sortDue === undefined || card.sortDue === ownDue(card)) return [];
  return [`${displacedPrefix(bucketOf(task))}${orderPrefix(card.priority ?? 0, ownDue(card))}|${orderKey(task)}`];
}

export function sideEntriesOf(task: TaskSummary | null): SideEntry[] {
  return task ? [...sideKeysOf(task), ...displacedKeysOf(task)].map((key) => [key, task.number, task.version]) : [];
}
