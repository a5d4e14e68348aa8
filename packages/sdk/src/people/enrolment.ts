// What one key of a computer writes to bring its next one into a log.
import { accountId, type ChangeOf, type DeviceProof } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import type { Device } from "../replica/device.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { PROFILE } from "./records.ts";
import { roleOf } from "./roster.ts";
import { nameSuccessor } from "./successors.ts";

/** The proof with which a device was added to this log. */
export async function proofOf(view: ProjectView, device: string): Promise<DeviceProof> {
  const row = await view.deviceState(device);
  const added = (row && (await view.log.event("log", row.addedAt))) as LogEvent<ChangeOf<"device.add" | "log.found">>;
  return added.change.proof;
}

/** A viewer can write no record, and has no runs to hand on. */
export async function succession(view: ProjectView, next: Device): Promise<Intent[]> {
  return (await roleOf(view)) === "viewer" ? [] : [nameSuccessor(view, next)];
}

/** Makes the account that `proof` shows an owner, under this one's name. */
export async function admitAccount(view: ProjectView, proof: DeviceProof): Promise<Intent[]> {
  const account = accountId(proof.first);
  const profile = (await PROFILE.read(view, view.account))?.value;
  return [
    { type: "change", change: { type: "member.add", account, role: "owner" } },
    { type: "device", proof },
    ...(profile ? [PROFILE.put(account, profile)] : []),
  ];
}
