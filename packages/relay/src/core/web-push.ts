import type { Wake, WebPushRequest } from "@openmates/protocol";
import type { Requester } from "./access.ts";

/** A commit that has landed. */
export interface Landing {
  project: string;
  /** Its entry. */
  seq: number;
  /** Its writer. */
  device: string;
  wakes: Wake[];
  /** Whether it may have taken a device out of the log. */
  mayRemove: boolean;
}

/** What wakes members' browsers. Only a relay that is served has it. */
export interface WebPush {
  serve(requester: Requester, project: string, request: WebPushRequest): Promise<void>;
  /** Like `sweep`, it returns at once and never throws. */
  landed(landing: Landing): void;
  /** Sends what is still owed, and drops what is no longer needed. */
  sweep(): void;
  close(): Promise<void>;
}
