// The first half of a change of key: the old key brings the new one into each log.
import { accountId, certifyDevice, type DeviceProof, isMainPhrase } from "@openmates/protocol";
import type { Intent } from "../model/intents.ts";
import { admitAccount, proofOf, succession } from "../people/enrolment.ts";
import { DEVICE_NAME } from "../people/records.ts";
import { roleOf } from "../people/roster.ts";
import { nameSuccessor } from "../people/successors.ts";
import type { KeyChange } from "../project/key-change.ts";
import type { Project } from "../project/project.ts";
import type { Device } from "../replica/device.ts";
import type { ProjectView } from "../replica/view.ts";
import { currentDevices, thisDeviceName } from "./account-log.ts";
import { addNamedDevice } from "./devices.ts";

/** The new key's proof, for the account that the old one's proof shows. */
export async function certify(old: Device, { first, chain }: DeviceProof, next: Device): Promise<DeviceProof> {
  const link = certifyDevice(old.signer(), accountId(first), next.id);
  return { ...(await next.prove(first)), first, chain: [...chain, link] };
}

/** A project may know this device by an account from before a login. */
async function certifyIn(view: ProjectView, next: Device): Promise<DeviceProof> {
  return certify(view.owner.device, await proofOf(view, view.device), next);
}

/** Whether nothing is left for the old key to do in this log. */
export async function isEnrolled(view: ProjectView, next: Device): Promise<boolean> {
  return !!(await view.deviceState(next.id)) || !!(await view.shutOut());
}

/** An owner admits the new account. Anyone else can only leave, which shuts the phrase out all the same. */
async function asNewAccount(view: ProjectView, next: Device): Promise<Intent[]> {
  const handOn = await succession(view, next);
  if ((await roleOf(view)) !== "owner")
    return [...handOn, { type: "change", change: { type: "member.remove", account: view.account } }];
  return [...(await admitAccount(view, await next.prove())), ...handOn];
}

async function inAccountLog(view: ProjectView, next: Device, { purpose }: KeyChange, name: string): Promise<Intent[]> {
  const proof = await certifyIn(view, next);
  if (purpose === "copy") return addNamedDevice(view, proof, name);
  const devices = await currentDevices(view);
  if (purpose === "renew") {
    const kept = devices.find(({ id }) => id === view.device)?.name ?? name;
    return [{ type: "device", proof }, DEVICE_NAME.put(next.id, { name: kept }), nameSuccessor(view, next)];
  }
  // The relay lets a key that it has seen found the new account's log. The other devices learn that they are out, and
  // so give the old phrase no further projects.
  const others = devices.filter((device) => device.id !== view.device && !isMainPhrase(device.proof));
  const removals = others.map(({ id }): Intent => ({ type: "change", change: { type: "device.remove", device: id } }));
  return [{ type: "device", proof }, ...removals];
}

/** Safe to repeat, and to run in many processes at once. */
export function enrolKey(log: Project, next: Device, change: KeyChange): Promise<void> {
  return log.land(async (view): Promise<Intent[]> => {
    if (await isEnrolled(view, next)) return [];
    if ((await view.state()).kind === "account") return inAccountLog(view, next, change, thisDeviceName(log.session));
    if (change.purpose === "account" && !log.entry.account) return asNewAccount(view, next);
    const handOn = change.purpose === "copy" ? [] : await succession(view, next);
    return [{ type: "device", proof: await certifyIn(view, next) }, ...handOn];
  });
}
