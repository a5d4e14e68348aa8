import type { NextStep, Task } from "@openmates/sdk";
import type { WorkDiff } from "./review.ts";

/** Approved work that has yet to land. */
export interface QueueItem {
  /** The task's UUID. */
  task_id: string;
  /** Such as `TASK-12`. */
  short_id: string;
  /** The same with the project's key, such as `WEB-12`, if it has one. Show it in place of `short_id`. */
  display_id?: string;
  /** The task's title. */
  title: string;
  /** The branch that it lands on. */
  base: string;
  /** The name of the computer that lands it. */
  computer: string;
  /** Its place among the approvals for that base, from 1. */
  position: number;
  /** It is paused while the base fails the check by itself. */
  state: "landing" | "waiting" | "paused";
  /** How it stands, for people. */
  reason: string;
  /** What the check printed on the base, while it is paused. */
  output: string | null;
  /** What would help it on. */
  next: NextStep | null;
}

/** The approved work in a project that has yet to land. */
export interface LandingQueue {
  /** In the order of approval. */
  items: QueueItem[];
}

/** What the landing queue adds to a review. */
export interface LandingReview {
  /** Its place in the queue, from its approval until it lands. */
  queue: QueueItem | null;
  /** The files in which it conflicts with the base, as its computer last saw that. */
  conflicts: string[];
  /** What the check or the forge printed, if that is why the merge failed. */
  merge_output: string | null;
  /** What has changed since an earlier commit of this task was approved. */
  since_approval: {
    /** The commit that was approved. */
    commit: string;
    /** From that work, moved onto the present base, to this. It leaves out what the base brought. */
    diff: WorkDiff;
  } | null;
}

/** A task after its approval. */
export interface ApprovedTask extends Task {
  /** Why its work is not on the base. It is absent once the task is done. */
  not_merged?: {
    /** False while it waits its turn. True if the merge failed, the work went back, or the queue is paused. */
    failed: boolean;
    /** The cause, for people. */
    message: string;
    /** What to do now. */
    next: NextStep | null;
  };
}
