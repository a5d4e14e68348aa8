// Any plain string passes for an id, but an id of one kind does not pass for another.

/** A task's UUID. */
export type TaskId = string & {
  /** Only the compiler sees it. */
  readonly idOf?: "task";
};
/** A project's id. */
export type ProjectId = string & {
  /** Only the compiler sees it. */
  readonly idOf?: "project";
};
