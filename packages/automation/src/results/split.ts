import type { RunnableAi, Status } from "@openmates/sdk";

/** How hard a model thinks. */
export type Effort = "low" | "medium" | "high";

export interface PlannedSubtask {
  title: string;
  /** All that its agent needs, since it is not shown the parent. */
  description?: string;
  criteria?: string[];
  /** The earlier subtasks that it waits for, counted from 1. */
  after?: number[];
  skill?: string;
}

export interface SplitSubtask {
  task_id: string;
  short_id: string | null;
  title: string;
  status: Status;
  /** Those in one wave can be worked on at once, after the waves before it. */
  wave: number;
  skill: string | null;
  failed_tries: number;
  /** Of its current or next run. Null once it has gone to a person. */
  effort: Effort | null;
}

export interface Split {
  task_id: string;
  short_id: string | null;
  title: string;
  agent: RunnableAi | null;
  subtasks: SplitSubtask[];
}

export interface SplitResult {
  /** Pass it as `subtasks` to make the same split. */
  plan: PlannedSubtask[];
  /** Null after a dry run. */
  split: Split | null;
}
