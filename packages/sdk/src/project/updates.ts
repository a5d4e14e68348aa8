import type { Change, Head, Position } from "@openmates/protocol";

export interface LandedChange {
  at: Position;
  /** Its author's signed time. */
  time: number;
  account: string;
  device: string;
  /** A task's id, `kind:id` for a record, or `log` for members and keys. */
  subject: string;
  change: Change;
}

/** What happened since the update before. Read the rest with `project.readLocal`, which needs no network. */
export interface ProjectUpdate {
  /** The last entry covered. Pass it as `after` to go on from here. */
  head: Head;
  /** Verified, in the log's order, each once. */
  changes: LandedChange[];
  /** The subjects of writes that entered or left this device's outbox. */
  queued: string[];
  /** What came before is not in `changes`, so read again all that you show: on the first update, and after a repair. */
  reset: boolean;
  online: boolean;
}

export interface WatchOptions {
  /** Ends the watch, as closing the session does. */
  signal?: AbortSignal;
  /** Start after this entry, not at the newest. */
  after?: Head;
}
