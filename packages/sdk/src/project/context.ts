import type { Caller } from "../model/caller.ts";
import type { TaskListItem } from "../model/task.ts";
import type { Project } from "./project.ts";
import type { Session } from "./session.ts";

/** What an operation is given besides its input. */
export interface Context {
  session: Session;
  /** The project that the call means. It is opened, and the default one founded, only when this is called. */
  project(): Promise<Project>;
  caller: Caller | undefined;
  signal?: AbortSignal;
  /** The caller is a screen that asks again by itself, so nobody is known to have read the answer. */
  refreshing?: boolean;
  /** Receives text as it is produced, from operations that stream. */
  onText?(text: string): void;
  /**
   * Receives a list's tasks in batches, in place of the result's `tasks`, so that a long list is never held whole.
   * @param group - The part of the result that they belong to, if it has several.
   */
  onTasks?(tasks: TaskListItem[], group?: string): void;
}
