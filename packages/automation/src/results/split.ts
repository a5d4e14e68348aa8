import type { RelatedTask, RunnableAi } from "@openmates/sdk";

/** How hard a model thinks. */
export type Effort = "low" | "medium" | "high";

/** One subtask of a plan for a split. */
export interface PlannedSubtask {
  /** Its title. */
  title: string;
  /** All that its agent needs, since it is not shown the parent. */
  description?: string;
  /** Its acceptance criteria. */
  criteria?: string[];
  /** The earlier subtasks that it waits for, counted from 1. */
  after?: number[];
  /** The skill to work with. By default the closest one, if any fits. */
  skill?: string;
}

/** A subtask that a split made. */
export interface SplitSubtask extends RelatedTask {
  /** Those in one wave can be worked on at once, after the waves before it. */
  wave: number;
  /** The skill that its runs work with. */
  skill: string | null;
  /** How many of its runs have failed. */
  failed_tries: number;
  /** Of its current or next run. Null once it has gone to a person. */
  effort: Effort | null;
}

/** A task that was split, and how far it has come. */
export interface Split extends Omit<RelatedTask, "status"> {
  /** The agent that does the work, if one was named. */
  agent: RunnableAi | null;
  /** In the order of the plan. */
  subtasks: SplitSubtask[];
}

/** The result of splitting a task. */
export interface SplitResult {
  /** Pass it as `subtasks` to make the same split. */
  plan: PlannedSubtask[];
  /** Null after a dry run. */
  split: Split | null;
}

/** The tasks that have been split. */
export interface SplitList {
  /** Newest first. */
  splits: Split[];
}
