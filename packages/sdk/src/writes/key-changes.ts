import {
  asKey,
  concat,
  fromHex,
  hashBytes,
  KEY_BYTES,
  type Key,
  randomBytes,
  randomKey,
  seal,
} from "@openmates/crypto";
import { unwrapKey, wrapKey } from "@openmates/crypto/wrap";
import {
  type ChangeOf,
  deviceWrapSeed,
  epochCommitment,
  fail,
  lapsedTokens,
  previousKeyPlace,
  provenDevice,
  type RosterRow,
  rowKey,
  subjectKey,
  wrapPlace,
} from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { isBrowser, rosterOf } from "../people/roster.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { type Draft, tokensToEnd } from "./draft.ts";

/** A device that signed an unusable wrap key gets rubbish. To throw would stop everyone from starting an epoch. */
function wrapTo(publicKey: Uint8Array, place: Uint8Array, key: Key): Promise<Uint8Array> {
  return wrapKey(publicKey, place, key).catch(() => randomBytes(KEY_BYTES));
}

/** Wraps a key so that only that device of the project can open it, and only for `place`. */
export async function wrapForDevice(
  view: ProjectView,
  device: string,
  place: Uint8Array,
  key: Key,
): Promise<Uint8Array> {
  const row = await view.deviceState(device);
  const added = (row && (await view.log.event("log", row.addedAt))) as LogEvent<ChangeOf<"device.add" | "log.found">>;
  return wrapTo(fromHex(added.change.proof.wrapKey), place, key);
}

/** Opens what `wrapForDevice` made for this device, under `id` or an id that it had before. */
export function unwrapOnDevice(
  view: ProjectView,
  place: Uint8Array,
  wrapped: Uint8Array,
  id: string,
): Promise<Key | null> {
  const { device } = view.owner;
  const earlier = device.carriedOver?.seeds[id];
  return unwrapKey(earlier ? deviceWrapSeed(asKey(fromHex(earlier))) : device.wrapSeed(), place, wrapped);
}

/** The tokens that have lapsed only by the clock. A browser may not remove those, so it keeps the key from them. */
function expiredTokens(roster: RosterRow, time: number): string[] {
  const orphaned = lapsedTokens(roster, -1);
  return lapsedTokens(roster, time).filter((account) => !orphaned.includes(account));
}

/** Whether this is a browser, and a browser has kept the current key from these tokens already. */
export async function browserHasShutOut(view: ProjectView, tokens: string[]): Promise<boolean> {
  const started = (await view.log.row(rowKey.epoch((await view.state()).epoch)))?.at[0];
  if (!started || !(await isBrowser(view)) || !(await isBrowser(view, await view.signerOf(started)))) return false;
  const shutOut = expiredTokens(await rosterOf(view), (await view.timeOf(started)) ?? 0);
  return tokens.every((account) => shutOut.includes(account));
}

/** Removes the tokens that have lapsed. Returns who remains, and those of them that must not get the key. */
async function remainingRoster(draft: Draft): Promise<[RosterRow, expired: string[]]> {
  const { changed } = await draft.judge();
  const roster = { ...((changed.get(rowKey.roster) ?? (await draft.replica.log.row(rowKey.roster))) as RosterRow) };
  const expired = (await isBrowser(draft.replica)) ? expiredTokens(roster, draft.commit.time) : [];
  for (const account of await tokensToEnd(draft.replica, roster, draft.commit.time)) {
    if (expired.includes(account)) continue;
    if (account === draft.replica.account) fail("FORBIDDEN", "This token has ended. Ask for a new one.");
    draft.add({ type: "member.remove", account });
    delete roster[account];
  }
  return [roster, expired];
}

/** A fresh key, wrapped to each remaining device. It seals the earlier keys, so that newcomers can read history. */
export async function startEpoch(draft: Draft): Promise<void> {
  const { project, keys } = draft.replica;
  const [roster, expired] = await remainingRoster(draft);
  const shutOut = expired.flatMap((account) => roster[account]?.devices ?? []);
  const epoch = draft.epoch + 1;
  const key = randomKey();
  const earlier: Uint8Array[] = [];
  for (let past = 1; past < epoch; past++) earlier.push((await keys.get(past)) ?? new Uint8Array(KEY_BYTES));
  const previous =
    epoch > 1 && seal(subjectKey(key, project, "log"), previousKeyPlace(project, epoch), concat(earlier));
  const parts: Uint8Array[] = previous ? [previous] : [];
  const wraps: ChangeOf<"epoch.start">["wraps"] = [];
  for (const device of Object.values(roster).flatMap(({ devices }) => devices)) {
    const wrap = shutOut.includes(device)
      ? randomBytes(KEY_BYTES)
      : await wrapForDevice(draft.replica, device, wrapPlace(project, epoch, device), key);
    wraps.push({ device, wrap: hashBytes(wrap) });
    parts.push(wrap);
  }
  const commitment = epochCommitment(key, project, epoch);
  keys.remember(epoch, commitment, key);
  draft.add(
    { type: "epoch.start", epoch, commitment, previous: previous ? hashBytes(previous) : undefined, wraps },
    parts,
  );
  draft.epoch = epoch;
  draft.key = key;
}

export async function addDevice(draft: Draft, intent: Extract<Intent, { type: "device" }>): Promise<void> {
  const { proof } = intent;
  const key = await draft.contentKey();
  const place = wrapPlace(draft.replica.project, draft.epoch, provenDevice(proof));
  const wrap = await wrapTo(fromHex(proof.wrapKey), place, key);
  draft.add({ ...intent, type: "device.add", wrap: hashBytes(wrap) }, [wrap]);
}
