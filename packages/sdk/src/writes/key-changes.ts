import { concat, fromHex, hashBytes, KEY_BYTES, randomKey, seal } from "@openmates/crypto";
import { wrapKey } from "@openmates/crypto/wrap";
import {
  type ChangeOf,
  type DeviceProof,
  epochCommitment,
  previousKeyPlace,
  provenDevice,
  type RosterRow,
  rowKey,
  subjectKey,
  wrapPlace,
} from "@openmates/protocol";
import type { LogEvent } from "../replica/log.ts";
import type { Draft } from "./draft.ts";

async function wrapKeyOf({ replica }: Draft, device: string): Promise<Uint8Array> {
  const row = await replica.log.row(rowKey.device(device));
  const added = row && (await replica.log.event("log", row.addedAt));
  return fromHex((added as LogEvent<ChangeOf<"device.add" | "log.found">>).change.proof.wrapKey);
}

/** A fresh key, wrapped to each remaining device. It seals the earlier keys, so that newcomers can read history. */
export async function startEpoch(draft: Draft): Promise<void> {
  const { project, keys, log, owner } = draft.replica;
  const roster = ((await draft.judge()).changed.get(rowKey.roster) ?? (await log.row(rowKey.roster))) as RosterRow;
  const epoch = draft.epoch + 1;
  const key = randomKey();
  const earlier: Uint8Array[] = [];
  for (let past = 1; past < epoch; past++) earlier.push((await keys.get(past)) ?? new Uint8Array(KEY_BYTES));
  const previous =
    epoch > 1 && seal(subjectKey(key, project, "log"), previousKeyPlace(project, epoch), concat(earlier));
  const parts = previous ? [previous] : [];
  const wraps: ChangeOf<"epoch.start">["wraps"] = [];
  for (const device of Object.values(roster).flatMap(({ devices }) => devices)) {
    const wrap = await wrapKey(await wrapKeyOf(draft, device), wrapPlace(project, epoch, device), key);
    wraps.push({ device, wrap: hashBytes(wrap) });
    parts.push(wrap);
  }
  const commitment = epochCommitment(key, project, epoch);
  owner.device.epochKeys.set(commitment, key);
  draft.add(
    { type: "epoch.start", epoch, commitment, previous: previous ? hashBytes(previous) : undefined, wraps },
    parts,
  );
  draft.epoch = epoch;
  draft.key = key;
}

export async function addDevice(draft: Draft, proof: DeviceProof, expires: number | undefined): Promise<void> {
  const key = await draft.contentKey();
  const place = wrapPlace(draft.replica.project, draft.epoch, provenDevice(proof));
  const wrap = await wrapKey(fromHex(proof.wrapKey), place, key);
  draft.add({ type: "device.add", proof, wrap: hashBytes(wrap), expires }, [wrap]);
}
