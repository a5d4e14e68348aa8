import {
  type Assignee,
  type Claim,
  isClosed,
  STATUSES,
  type Status,
  type TaskId,
  type TaskRow,
} from "@openmates/protocol";
import { sortable } from "../store/store.ts";
import type { Card } from "./content.ts";

/** What the index works out about a task beyond its own row and card. Empty fields are left out. */
export interface Derived {
  /** The card's parent and dependencies, without those that were deleted or never existed. */
  parent?: string;
  dependsOn?: string[];
  /** The numbers of the dependencies that are still open. */
  waitingOn?: number[];
  subtasks?: [closed: number, total: number];
  /** The newest card did not open, and an earlier one stands. */
  unreadable?: { version: number; account: string };
  /** The entry that last brought it back from the trash. Runs and approvals from before that have lapsed. */
  restored?: number;
}

/** All of a task but its description and activity. */
export interface TaskSummary extends Omit<TaskRow, "card" | "body" | "deleted" | "trashed" | "restored"> {
  id: TaskId;
  card: Card;
  derived: Derived;
}

/** A summary as it is stored. An array parses in half the time of an object. */
export type PackedSummary = [
  key: string,
  id: string,
  number: number,
  version: number,
  status: Status,
  assignee: Assignee,
  claim: Claim | null,
  createdAt: number,
  updatedAt: number,
  card: Card,
  derived: Derived,
];

/** The index keeps tasks by bucket: their status, with `todo` split by whether other tasks hold them up. */
export type Bucket = Status | "waiting";

export const BUCKET_LETTERS: Record<Bucket, string> = {
  backlog: "a",
  todo: "b",
  waiting: "c",
  in_progress: "d",
  blocked: "e",
  awaiting_approval: "f",
  failed: "g",
  done: "h",
  cancelled: "i",
};

export function bucketsOf(status: Status): Bucket[] {
  return status === "todo" ? ["todo", "waiting"] : [status];
}

export const OPEN_BUCKETS: Bucket[] = STATUSES.filter((status) => !isClosed(status)).flatMap(bucketsOf);

export function isHeldUp({ derived: { waitingOn, subtasks } }: TaskSummary): boolean {
  return !!waitingOn || (!!subtasks && subtasks[0] < subtasks[1]);
}

/** Unix seconds. A day with no time sorts at its end in UTC, so that the order is the same everywhere. */
export function dueInstant(due: number | string): number {
  return typeof due === "number" ? due : Date.parse(`${due}T23:59:59Z`) / 1000;
}

export function isDue({ card }: TaskSummary, time: number): boolean {
  return card.due !== undefined && dueInstant(card.due) <= time;
}

/** A valid fractional index, so that a task can be put between any two others. */
export function positionOf({ card, number }: Pick<TaskSummary, "card" | "number">): string {
  return card.position ?? `h${sortable(number, 8)}`;
}

export type SortDue = NonNullable<Card["sortDue"]>;

export const ownDue = ({ due }: Card): SortDue => (due === undefined ? "none" : Math.max(0, dueInstant(due)));

/** A task that was placed by hand sorts under the due date of the place where it was put, whatever its own is. */
export const sortDueOf = (card: Card): SortDue => card.sortDue ?? ownDue(card);

/** Starts the order keys of the tasks with this priority that sort under this due date. */
export function orderPrefix(priority: number, due: SortDue): string {
  return `${4 - priority}${due === "none" ? "~" : sortable(due, 12)}`;
}

/** Sorts by priority, then due date, then position. */
export function orderKey(task: TaskSummary): string {
  const { card, number } = task;
  const tie = card.position ? ` ${sortable(number, 8)}` : "";
  return `${orderPrefix(card.priority ?? 0, sortDueOf(card))}${positionOf(task)}${tie}`;
}

export function bucketOf(task: TaskSummary): Bucket {
  return task.status === "todo" && isHeldUp(task) ? "waiting" : task.status;
}

export function pack(task: TaskSummary): PackedSummary {
  const { id, number, version, status, assignee, claim, createdAt, updatedAt, card, derived } = task;
  const key = BUCKET_LETTERS[bucketOf(task)] + orderKey(task);
  return [key, id, number, version, status, assignee, claim, createdAt, updatedAt, card, derived];
}

export function unpack(packed: PackedSummary): TaskSummary {
  return {
    id: packed[1],
    number: packed[2],
    version: packed[3],
    status: packed[4],
    assignee: packed[5],
    claim: packed[6],
    createdAt: packed[7],
    updatedAt: packed[8],
    card: packed[9],
    derived: packed[10],
  };
}
