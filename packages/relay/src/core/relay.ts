import {
  type Entry,
  fail,
  type HeadsRequest,
  lazy,
  type Mailbox,
  type MailRequest,
  OpenMatesError,
  type Page,
  type PushReply,
  type RowPage,
  RULES_VERSION,
  type SignedCommit,
  type StoredPiece,
  type UploadPiece,
  type Wake,
  type WebPushRequest,
} from "@openmates/protocol";
import type { Database } from "../store/database.ts";
import { entrySize, pageLength } from "../store/entries.ts";
import { headOf, readRowPage } from "../store/logs.ts";
import { notFound, openAsMember, type RelayContext, type Requester, requireKnown } from "./access.ts";
import type { Fragment } from "./fragments.ts";
import type { GroupCommit } from "./group-commit.ts";
import type { Hooks } from "./hooks.ts";
import { pageReader, type ReadPage } from "./pages.ts";
import type { Appended, Push } from "./push.ts";
import { waitAtMost } from "./wait-at-most.ts";
import { Watchers } from "./watchers.ts";
import type { WebPush } from "./web-push.ts";

const LONGEST_WAIT_MS = 25_000;
const RECENT_ENTRIES = 256;
const PUSHES_PER_TRANSACTION = 64;
/** A deletion's answer waits this long for its blobs to go. Larger ones go on in the background. */
const REAP_WAIT_MS = 500;
const HEAD_WAIT_MS = 100;

/** A command that only reads its embedded relay never loads these. */
const pushing = lazy(() => Promise.all([import("./push.ts"), import("./group-commit.ts")]));

export interface RelayOptions {
  /** The most bytes that one log may store, blobs included. */
  quotaBytes?: number;
  /** Milliseconds since 1970. */
  now?(): number;
  /** Hears of failures in background work, which is tried again later. */
  onError?(error: unknown): void;
  webPush?(context: RelayContext): WebPush;
}

/** Pushes to one log that share a transaction, and so one sync of the disk. */
interface Batch {
  pushes: Push[];
  open: boolean;
  done: Promise<Outcome>;
}

interface Outcome extends Appended {
  /** The log's last entries, so that the writers of a busy one catch up with no further query. */
  recent: Entry[];
}

/** The entries of the batch before still hold if nobody has written since, because only a write erases. */
function recentEntries(before: Entry[], { entries, erased }: Appended): Entry[] {
  if (erased || !entries[0]) return [];
  if (before.at(-1)?.seq !== entries[0].seq - 1) return entries;
  const kept = before.slice(-RECENT_ENTRIES);
  return [...kept.slice(-pageLength(kept.map(entrySize).reverse())), ...entries];
}

function refusalOf({ code, message }: OpenMatesError): PushReply["refusal"] {
  return { code, message };
}

/** Checks, orders, stores and serves. Its methods are those of `Transport`, for a requester whom someone else verified. */
export class Relay {
  readonly rulesVersion: number = RULES_VERSION;
  readonly #context: RelayContext;
  readonly #readPage: ReadPage;
  #groups: GroupCommit | undefined;
  readonly #watchers: Watchers;
  readonly #onError: (error: unknown) => void;
  readonly #webPush: WebPush | undefined;
  readonly #batches = new Map<string, Batch>();
  #sweeping: Promise<void> = Promise.resolve();

  constructor(database: Database, options: RelayOptions = {}) {
    const { quotaBytes = Infinity, now = Date.now, onError = () => {} } = options;
    this.#context = { database, quotaBytes, now: () => Math.floor(now() / 1000) };
    this.#readPage = pageReader(this.#context);
    this.#watchers = new Watchers(database);
    this.#onError = onError;
    this.#webPush = options.webPush?.(this.#context);
  }

  get watching(): number {
    return this.#watchers.count;
  }

  async pull(requester: Requester, project: string, after: number, options?: { heads?: HeadsRequest }): Promise<Page> {
    const page = await this.#readPage(requester, project, after);
    if (!options?.heads) return page;
    const { tradeHeads } = await import("./heads.ts");
    const { heads, stored } = await tradeHeads(this.#context, requester, project, options.heads, page.head);
    // A read must neither fail nor wait long for a write. The device sends its head again.
    if (stored) await waitAtMost(HEAD_WAIT_MS, stored.catch(this.#onError));
    return { ...page, heads };
  }

  async push(
    requester: Requester,
    project: string,
    signed: SignedCommit,
    after: number,
    wakes: Wake[] = [],
  ): Promise<PushReply> {
    const [{ checkPush }, { GroupCommit }] = await pushing();
    this.#groups ??= new GroupCommit(this.#context);
    let push: Push;
    try {
      push = checkPush(requester, project, signed);
    } catch (error) {
      if (!(error instanceof OpenMatesError)) throw error;
      return { ...(await this.pull(requester, project, after)), refusal: refusalOf(error) };
    }
    if (push.founds) await requireKnown(this.#context.database, requester);

    const { log, entries, recent, refusals, members } = await this.#append(this.#groups, project, push);
    if (!log) notFound();
    const refusal = refusals.get(push);
    if (refusal && log.seq === 0) throw refusal;
    if (refusal) return { ...(await this.pull(requester, project, after)), refusal: refusalOf(refusal) };
    const mayRemove = push.commit.changes.some(({ type }) => type.endsWith(".remove") || type === "epoch.start");
    if (this.#webPush && (wakes.length > 0 || mayRemove)) {
      const { seq } = entries.find(({ commit }) => commit === signed.commit) ?? log;
      this.#webPush.landed({ project, seq, device: requester.device, wakes, mayRemove });
    }
    if (after < log.seq - recent.length || !members.has(requester.device)) return this.pull(requester, project, after);
    const unseen = recent.filter(({ seq }) => seq > after);
    return { head: headOf(log), entries: unseen.slice(0, pageLength(unseen.map(entrySize))) };
  }

  async extend(requester: Requester, project: string, entries: Entry[], last: boolean): Promise<void> {
    const { extend } = await import("./extend.ts");
    const context = this.#context;
    if (!(await context.database.transaction((sql) => extend(sql, context, { requester, project, entries, last }))))
      return;
    this.#announce(project);
    await this.#reapBriefly();
  }

  async rows(requester: Requester, project: string, afterKey: string): Promise<RowPage> {
    const log = await openAsMember(this.#context, requester, project);
    return readRowPage(this.#context.database, log, afterKey);
  }

  wait(requester: Requester, project: string, after: number, signal?: AbortSignal): Promise<Page> {
    return this.#watchers.wait(project, {
      after,
      longestMs: LONGEST_WAIT_MS,
      signal,
      read: () => this.pull(requester, project, after),
      isAnswer: ({ head }) => head.seq !== after,
    });
  }

  async putPiece(requester: Requester, project: string, piece: UploadPiece, bytes: Uint8Array): Promise<void> {
    await (await import("./blobs.ts")).putPiece(this.#context, requester, project, piece, bytes);
  }

  async getPiece(requester: Requester, project: string, piece: StoredPiece): Promise<Uint8Array> {
    return (await import("./blobs.ts")).getPiece(this.#context, requester, project, piece);
  }

  async putFragment(requester: Requester, fragment: Fragment, bytes: Uint8Array): Promise<void> {
    return (await import("./fragments.ts")).putFragment(this.#context, requester, fragment, bytes);
  }

  async joinFragments(requester: Requester, fragment: Fragment, last: Uint8Array): Promise<Uint8Array> {
    return (await import("./fragments.ts")).joinFragments(this.#context, requester, fragment, last);
  }

  async putSlot(requester: Requester, project: string, slot: string, bytes: Uint8Array): Promise<void> {
    return (await import("./slots.ts")).putSlot(this.#context, requester, project, slot, bytes);
  }

  async readSlot(requester: Requester, project: string, slot: string): Promise<Uint8Array[]> {
    return (await import("./slots.ts")).readSlot(this.#context, requester, project, slot);
  }

  async mail(requester: Requester, project: string, request: MailRequest): Promise<Mailbox> {
    return (await import("./mail.ts")).mail(this.#context, requester, project, request);
  }

  async hooks(): Promise<Hooks> {
    return new (await import("./hooks.ts")).Hooks(this.#context, this.#watchers);
  }

  async webPush(requester: Requester, project: string, request: WebPushRequest): Promise<void> {
    if (!this.#webPush) fail("NOT_CONFIGURED", "Only a shared relay sends notifications.");
    await this.#webPush.serve(requester, project, request);
  }

  async home(requester: Requester): Promise<string | null> {
    return (await import("./mail.ts")).home(this.#context, requester);
  }

  /** Drops abandoned uploads, and finishes any erasure that a crash cut short. */
  sweep(): Promise<void> {
    this.#webPush?.sweep();
    return this.#inBackground(async () => {
      const { expireUploads, reapBlobs } = await import("./sweep.ts");
      await expireUploads(this.#context);
      await reapBlobs(this.#context.database);
    });
  }

  /** Ends every wait, now and from now on. */
  drain(): void {
    this.#watchers.drain();
  }

  async close(): Promise<void> {
    this.drain();
    await Promise.allSettled([...this.#batches.values()].map(({ done }) => done));
    await this.#sweeping;
    await this.#webPush?.close();
    await this.#context.database.close();
  }

  /** Joins the batch that waits for this log's running transaction, or starts one. */
  #append(groups: GroupCommit, project: string, push: Push): Promise<Outcome> {
    const newest = this.#batches.get(project);
    if (newest?.open && newest.pushes.length < PUSHES_PER_TRANSACTION) {
      newest.pushes.push(push);
      return newest.done;
    }
    const previous = newest?.done;
    const run = async (): Promise<Outcome> => {
      const before = await previous?.catch(() => undefined);
      try {
        const close = (): void => {
          batch.open = false;
        };
        const appended = await groups.append(project, { pushes: batch.pushes, close });
        if (appended.entries.length > 0) this.#announce(project);
        if (appended.erased) await this.#reapBriefly();
        return { ...appended, recent: recentEntries(before?.recent ?? [], appended) };
      } finally {
        if (this.#batches.get(project) === batch) this.#batches.delete(project);
      }
    };
    const batch: Batch = { pushes: [push], open: true, done: run() };
    this.#batches.set(project, batch);
    return batch.done;
  }

  #announce(project: string): void {
    this.#watchers.wake(project);
    this.#context.database.announce(project);
  }

  #inBackground(job: () => Promise<void>): Promise<void> {
    this.#sweeping = this.#sweeping.then(job).catch(this.#onError);
    return this.#sweeping;
  }

  #reapBriefly(): Promise<void> {
    const reaped = this.#inBackground(async () => (await import("./sweep.ts")).reapBlobs(this.#context.database));
    return waitAtMost(REAP_WAIT_MS, reaped);
  }
}
