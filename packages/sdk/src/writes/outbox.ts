import { encodeJson } from "@openmates/crypto";
import { type Change, type Failure, NO_HASH, OpenMatesError, rowKey, subjectOf } from "@openmates/protocol";
import { Replica } from "../replica/replica.ts";
import { Overlay } from "../store/overlay.ts";
import { compose } from "./compose.ts";
import type { Write } from "./intents.ts";
import { Tray } from "./trays.ts";

export interface RejectedWrite extends Write {
  error: Failure;
}

/** Writes that wait to be sent, in order. */
export const queued = new Tray<Write>("queued");
/** Writes that could no longer apply. They stay until the user discards them. */
export const rejected = new Tray<RejectedWrite>("rejected");
/** After a repair: writes to a task that the device which created it has yet to send again. */
export const orphaned = new Tray<RejectedWrite & { task: string }>("orphaned");

export async function hasUnsent(replica: Replica): Promise<boolean> {
  return (await queued.names(replica)).length + (await orphaned.names(replica)).length > 0;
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

/** The project as it will be once `writes` have landed. Nothing that is written to the view is kept. */
export async function scratchView(replica: Replica, writes: Write[]): Promise<Replica> {
  const view = new Replica(new Overlay(replica.log.transaction), replica.owner);
  const state = await replica.state();
  view.pending = { subjects: new Set(), seq: (await replica.log.head()).seq, tasks: state.tasks };
  if (state.moving) await view.log.pretend(rowKey.log, { ...state, moving: undefined });
  for (const write of writes) {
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
