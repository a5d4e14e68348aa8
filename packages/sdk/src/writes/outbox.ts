import { encodeJson } from "@openmates/crypto";
import { type Change, type ErrorCode, NO_HASH, OpenMatesError, subjectOf } from "@openmates/protocol";
import { Replica } from "../replica/replica.ts";
import { Overlay } from "../store/overlay.ts";
import { sortable, withPrefix } from "../store/store.ts";
import { compose } from "./compose.ts";
import type { Write } from "./intents.ts";

export interface QueuedWrite extends Write {
  name: string;
}

export interface RejectedWrite extends QueuedWrite {
  error: { code: ErrorCode; message: string };
}

/** Writes wait in `queued`. One that can no longer apply moves to `rejected`, where it is kept. */
type Tray = "queued" | "rejected";

async function readTray<Item extends QueuedWrite>({ log, vault }: Replica, tray: Tray): Promise<Item[]> {
  const found = await log.transaction.range(withPrefix(`${log.prefix}${tray}/`));
  return found.map(([name, sealed]) => ({ ...vault.open<Item>(name, sealed), name }));
}

async function putInTray({ log, vault }: Replica, tray: Tray, item: Write): Promise<void> {
  const prefix = `${log.prefix}${tray}/`;
  const [last] = await log.transaction.range({ ...withPrefix(prefix), reverse: true, limit: 1 });
  const number = last ? Number.parseInt(last[0].slice(prefix.length), 10) + 1 : 1;
  // With the id in the name, a process that is late to remove a write cannot remove a newer one.
  await vault.put(log.transaction, `${prefix}${sortable(number)}.${item.id}`, item);
}

export function queuedWrites(replica: Replica): Promise<QueuedWrite[]> {
  return readTray(replica, "queued");
}

/** Tells whether the outbox has changed, without opening it. */
export async function queuedNames({ log }: Replica): Promise<string[]> {
  return (await log.transaction.range(withPrefix(`${log.prefix}queued/`))).map(([name]) => name);
}

export function rejectedWrites(replica: Replica): Promise<RejectedWrite[]> {
  return readTray(replica, "rejected");
}

export function enqueue(replica: Replica, write: Write): Promise<void> {
  return putInTray(replica, "queued", write);
}

export function discard({ log }: Replica, { name }: QueuedWrite): Promise<void> {
  return log.transaction.write([[name, null]]);
}

/** Returns false if another process has dealt with the write already. */
export async function reject(
  replica: Replica,
  write: QueuedWrite,
  { code, message }: OpenMatesError,
): Promise<boolean> {
  if (!(await replica.log.transaction.get(write.name))) return false;
  const rejected: RejectedWrite = { ...write, error: { code, message } };
  await discard(replica, write);
  await putInTray(replica, "rejected", rejected);
  return true;
}

/** Lays a write over a scratch view as if it had landed, through the same rules. Throws their refusal. */
export async function simulate(view: Replica, write: Write): Promise<Change[]> {
  const draft = await compose(view, write);
  if (draft.changes.length === 0) return [];
  const { changed, lifecycle } = await draft.judge();
  const { commit, parts } = draft;
  const receipt = { seq: commit.seen.seq + 1, hash: NO_HASH, receivedAt: write.time, lifecycle };
  const entry = { ...receipt, commit: encodeJson(commit), signature: new Uint8Array(), parts: parts.flat() };
  await view.append({ entries: [{ entry, commit, parts, changed }], changed });
  for (const change of commit.changes) view.pending?.subjects.add(subjectOf(change));
  return commit.changes;
}

/** The project as it will be once the outbox has landed. Nothing that is written to the view is kept. */
export async function scratchView(replica: Replica, queued: Write[]): Promise<Replica> {
  const view = new Replica(new Overlay(replica.log.transaction), replica.owner);
  view.pending = { subjects: new Set(), seq: (await replica.log.head()).seq, tasks: (await replica.state()).tasks };
  for (const write of queued) {
    try {
      if (!(await view.log.landed(view.account, write.id))) await simulate(view, write);
    } catch (error) {
      // It is reported when the relay is next reached, if it still cannot apply then.
      if (!(error instanceof OpenMatesError)) throw error;
    }
  }
  await view.refreshIndex();
  return view;
}
