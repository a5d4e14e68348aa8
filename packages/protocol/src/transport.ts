import type { ByteStream } from "@openmates/crypto";
import type { Head, SignedCommit } from "./commit.ts";
import type { Entry } from "./entry.ts";
import type { Failure } from "./errors.ts";
import type { HeadsRequest, SignedHead } from "./heads.ts";
import type { HeldDelivery, HookRequest } from "./hooks.ts";
import type { Mailbox, MailRequest } from "./mail.ts";
import type { BlobRef, PartOwner } from "./parts.ts";
import type { Wake, WebPushRequest } from "./web-push.ts";

/** The entries after a given one, up to a page's limits, and the newest entry that the caller may read. */
export interface Page {
  head: Head;
  entries: Entry[];
  /** Devices' signed heads, if a pull asked for them and the relay keeps any. */
  heads?: SignedHead[];
}

export interface PushReply extends Page {
  /** Why the commit did not land. The page comes all the same, so that the writer can catch up and retry. */
  refusal?: Failure;
}

/** The relay's derived rows, as JSON text, in the order of their names. */
export interface RowPage {
  head: Head;
  rows: [key: string, json: string][];
}

/** How a caller waits for a distant relay. */
export interface CallWait {
  /** Give up after a moment, because the replica and the outbox can stand in. */
  brief?: boolean;
  /** Its reason is thrown once it is aborted. */
  signal?: AbortSignal;
}

/**
 * One device's way to one relay. Nothing that it returns is trusted.
 * Calls throw `RELAY_UNREACHABLE` when there is no answer (a write may still have landed), and `PROJECT_NOT_FOUND`
 * alike for a missing log and for one that the device may not read.
 */
export interface Transport {
  /** True when the relay runs in this process, so that a caller may hold a lock across calls. */
  readonly embedded: boolean;
  pull(project: string, after: number, options?: CallWait & { heads?: HeadsRequest }): Promise<Page>;
  /** Appends a commit, or founds a log with one, and returns the entries after `after`. `wakes` count if it lands. */
  push(
    project: string,
    commit: SignedCommit,
    after: number,
    options?: CallWait & { wakes?: Wake[] },
  ): Promise<PushReply>;
  /**
   * Extends or creates a log with entries that already have their place, byte for byte. The relay checks them as a
   * client would, and keeps nothing past a missing part until the call that brings its deletion.
   * @param last - No more follow, so a part that is still missing is an error.
   */
  extend(project: string, entries: Entry[], last: boolean): Promise<void>;
  /** A page of rows whose names sort after `afterKey`. An empty page is the end. */
  rows(project: string, afterKey: string): Promise<RowPage>;
  /**
   * Like `pull`, but holds the answer until there is an entry after `after`. After about 25 s, or when the relay
   * shuts down, it gives an empty page. Throws the signal's reason once that is aborted.
   */
  wait(project: string, after: number, signal?: AbortSignal): Promise<Page>;
  /**
   * Uploads sealed bytes for a change about `owner` to name in its `blobs`. Whatever erases that owner's parts erases
   * them too, and the relay drops them after a day if no commit has named them.
   */
  putBlob(project: string, owner: PartOwner, bytes: ByteStream): Promise<BlobRef>;
  /**
   * Throws `NOT_FOUND` for a missing blob, and `INTEGRITY_ERROR` for an altered one. That comes just before the last
   * piece, so trust nothing until the end.
   */
  getBlob(project: string, owner: PartOwner, blob: BlobRef): AsyncIterable<Uint8Array>;
  /** Replaces this device's value in a slot outside the log, for a day at most. No bytes empty the slot. */
  putSlot(project: string, slot: string, bytes: Uint8Array): Promise<void>;
  /** Each device's value in a slot. */
  readSlot(project: string, slot: string): Promise<Uint8Array[]>;
  /** Opens, answers, reads or closes the mailbox of a code for `project`. */
  mail(project: string, request: MailRequest): Promise<Mailbox>;
  /** Works with the project's webhooks. Only `take` returns deliveries, after waiting up to 20 s for one. */
  hooks(project: string, request: HookRequest, signal?: AbortSignal): Promise<HeldDelivery[]>;
  /** Tells the relay how and when to wake this device's browser, or its account's. */
  webPush(project: string, request: WebPushRequest, wait?: CallWait): Promise<void>;
  /** For a recovery phrase: the id of its account's log, if this relay has it. */
  home(): Promise<string | null>;
  /** The newest version of the rules that the relay can judge. */
  rulesVersion(): Promise<number>;
  /** Only on a relay that is this device's own: the ids of all its logs, oldest first. */
  projects?(): Promise<string[]>;
  /** Only on a relay that is this device's own: erases a log that has moved, which later deletions would not reach. */
  forget?(project: string): Promise<void>;
  close(): Promise<void>;
}

/** Matches a URL's host name if it is this computer. */
export const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;
