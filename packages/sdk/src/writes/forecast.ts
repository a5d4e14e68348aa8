import { encodeJson } from "@openmates/crypto";
import { type Change, hasCode, NO_HASH, OpenMatesError, rowKey } from "@openmates/protocol";
import type { Write } from "../model/intents.ts";
import { Replica } from "../replica/replica.ts";
import { Overlay, storedOverlay } from "../store/overlay.ts";
import type { Transaction } from "../store/store.ts";
import type { Unsent } from "../sync/pull.ts";
import { compose } from "./compose.ts";
import { queued } from "./outbox.ts";

// The forecast is the project as it will be once the outbox has landed. How it differs from the replica is stored, so
// that a command need not go through the outbox again, until the log grows or a queued write leaves.

/** Holds the name of the last queued write that the forecast has taken in. */
const cursorName = ({ log }: Replica): string => `${log.prefix}forecast`;

const stored = ({ log }: Replica): Transaction => storedOverlay(log.transaction, log.forecastPrefix);

/** Appends a commit as if it had landed. `view` must be on an overlay. */
export function appendUnsent(view: Replica, { commit, parts, verdict: { changed, lifecycle } }: Unsent): Promise<void> {
  const receipt = { seq: commit.seen.seq + 1, hash: NO_HASH, receivedAt: commit.time, lifecycle };
  const entry = { ...receipt, commit: encodeJson(commit), signature: new Uint8Array(), parts: parts.flat() };
  return view.append({ entries: [{ entry, commit, parts, changed }], changed });
}

/** Lays a write over a forecast as if it had landed, through the same rules. Throws their refusal. */
async function simulate(view: Replica, write: Write): Promise<Change[]> {
  const draft = await compose(view, write);
  if (draft.changes.length === 0) return [];
  const verdict = await draft.judge();
  const { commit, parts } = draft;
  await appendUnsent(view, { commit, parts, verdict });
  await view.markPending(commit.changes);
  return commit.changes;
}

async function forecastIn(transaction: Transaction, replica: Replica): Promise<Replica> {
  const view = await new Replica(transaction, replica.owner).loadTaskKeys();
  const state = await replica.state();
  view.pending = { seq: (await replica.log.head()).seq, tasks: state.tasks };
  const cursor = (await transaction.get(cursorName(view))) as string | undefined;
  if (state.moving && !cursor) await view.log.pretend(rowKey.log, { ...state, moving: undefined });
  for (const write of await queued.list(replica, cursor)) {
    try {
      if (!(await view.log.landed(view.account, write.id))) await simulate(view, write);
    } catch (error) {
      // It is reported when the relay is next reached, if it still cannot apply then.
      if (!(error instanceof OpenMatesError) || hasCode(error, "STORAGE_ERROR")) throw error;
    }
    await transaction.write([[cursorName(view), write.name]]);
  }
  await view.refreshIndex();
  return view;
}

/** The forecast, for a reader. Nothing that is written to it is kept. */
export function readForecast(replica: Replica): Promise<Replica> {
  return forecastIn(new Overlay(stored(replica)), replica);
}

/** Brings the stored forecast up to date. What is written to it is kept with it. */
export async function keepForecast(replica: Replica): Promise<Replica> {
  await replica.refreshIndex();
  return forecastIn(stored(replica), replica);
}

export async function forecastLags(replica: Replica): Promise<boolean> {
  return (await stored(replica).get(cursorName(replica))) !== (await queued.lastName(replica));
}

/** Puts a write in the outbox and in `view`, which `keepForecast` gave, unless it would change nothing. */
export async function addToForecast(replica: Replica, view: Replica, write: Write): Promise<Change[]> {
  const changes = await simulate(view, write);
  if (changes.length > 0) await view.log.transaction.write([[cursorName(view), await queued.add(replica, write)]]);
  await view.refreshIndex();
  return changes;
}
