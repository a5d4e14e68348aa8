import { type DeviceRow, rowKey } from "@openmates/protocol";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { withPrefix } from "../store/store.ts";
import { rosterOf } from "./roster.ts";

/** A record for each removed device, by its id. Each version is one account's word: `{ vouched: boolean }`. */
export const VOUCH = "vouch";

/** A device that is in the project no more. It may have been stolen long before, so all that it signed is in doubt. */
export interface RemovedDevice {
  id: string;
  account: string;
  /** The numbers of the entries between which it could write. */
  addedAt: number;
  removedAt: number;
  /** What this account, or else the device's own, has said of it since. */
  vouched?: boolean;
}

export type RemovedDevices = Map<string, RemovedDevice>;

const cache = new WeakMap<ProjectView, { seq: number; devices: RemovedDevices }>();

/** Every device that is in the project no more, vouched for or not. */
export async function formerDevices(view: ProjectView): Promise<RemovedDevices> {
  const current = new Set(Object.values(await rosterOf(view)).flatMap(({ devices }) => devices));
  const start = rowKey.device("");
  const former: RemovedDevices = new Map();
  for (const [key, { account, addedAt, removedAt }] of await view.log.rowRange<DeviceRow>(withPrefix(start))) {
    const id = key.slice(start.length);
    if (current.has(id)) continue;
    // A device also goes with its account's membership, and does not come back with the next one.
    const member = removedAt === null ? await view.log.row(rowKey.member(account)) : undefined;
    const left = removedAt ?? member?.removedAt ?? member?.joinedAt ?? 0;
    former.set(id, { id, account, addedAt: addedAt[0], removedAt: left });
  }
  if (former.size > 0) await applyVouches(view, former);
  return former;
}

/** Newest first, so that a removed device's own word counts only if it has been vouched for in its turn. */
async function applyVouches(view: ProjectView, former: RemovedDevices): Promise<void> {
  const start = rowKey.record(VOUCH, "");
  const words: [RemovedDevice, LogEvent][] = [];
  for (const [key] of await view.log.rowRange(withPrefix(start))) {
    const device = former.get(key.slice(start.length));
    if (!device) continue;
    for await (const event of view.log.events(`${VOUCH}:${device.id}`)) {
      const isEntitled = event.account === view.account || event.account === device.account;
      if (isEntitled && event.at[0] > device.removedAt) words.push([device, event]);
    }
  }
  const settled = new Set<RemovedDevice>();
  for (const [device, event] of words.sort(([, a], [, b]) => b.at[0] - a.at[0])) {
    const signer = former.get(await view.log.deviceAt(event.at[0]));
    const vouched = (await view.open(event, "record"))?.vouched;
    if (settled.has(device) || typeof vouched !== "boolean" || (signer && !signer.vouched)) continue;
    if (event.account === view.account) settled.add(device);
    if (event.account === view.account || device.vouched === undefined) device.vouched = vouched;
  }
}

/** The removed devices that nobody has vouched for. */
export async function removedDevices(view: ProjectView): Promise<RemovedDevices> {
  const { seq } = await view.log.head();
  const known = cache.get(view);
  if (known?.seq === seq) return known.devices;
  const devices: RemovedDevices = new Map([...(await formerDevices(view))].filter(([, { vouched }]) => !vouched));
  cache.set(view, { seq, devices });
  return devices;
}

/** Where the signing device is not known, it may be any of the account's. */
export function isRemoved(removed: RemovedDevices, signer: { account: string; device: string | null }): boolean {
  if (signer.device !== null) return removed.has(signer.device);
  return [...removed.values()].some(({ account }) => account === signer.account);
}
