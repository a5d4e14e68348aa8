import type { RecordVersion } from "../replica/records.ts";
import type { ProjectView } from "../replica/view.ts";
import { perHead } from "./per-head.ts";
import { VOUCH } from "./records.ts";
import { deviceRows, rosterOf } from "./roster.ts";
import { replacedOwners } from "./successors.ts";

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

/** Every device that is in the project no more, vouched for or not. */
export async function formerDevices(view: ProjectView): Promise<RemovedDevices> {
  const current = new Set(Object.values(await rosterOf(view)).flatMap(({ devices }) => devices));
  const former: RemovedDevices = new Map();
  for (const [id, { account, addedAt, removedAt }] of await deviceRows(view)) {
    if (current.has(id)) continue;
    // A device also goes with its account's membership, and does not come back with the next one.
    const member = removedAt === null ? await view.memberState(account) : undefined;
    const left = removedAt ?? member?.removedAt ?? member?.joinedAt ?? 0;
    former.set(id, { id, account, addedAt: addedAt[0], removedAt: left });
  }
  if (former.size > 0) await applyVouches(view, former);
  return former;
}

/** Newest first, so that a removed device's own word counts only if it has been vouched for in its turn. */
async function applyVouches(view: ProjectView, former: RemovedDevices): Promise<void> {
  const words: [RemovedDevice, RecordVersion<{ vouched: boolean }>][] = [];
  const heirs = await replacedOwners(view);
  for (const [id] of await VOUCH.list(view)) {
    const device = former.get(id);
    if (!device) continue;
    for await (const word of VOUCH.versions(view, id, { oldestFirst: true })) {
      const isEntitled = [view.account, device.account, heirs.get(device.account)].includes(word.account);
      if (isEntitled && word.seq >= device.removedAt) words.push([device, word]);
    }
  }
  const settled = new Set<RemovedDevice>();
  for (const [device, { seq, account, value }] of words.sort(([, a], [, b]) => b.seq - a.seq)) {
    const signer = former.get(await view.signerOf(seq));
    if (settled.has(device) || (signer && !signer.vouched)) continue;
    if (account === view.account) settled.add(device);
    if (account === view.account || device.vouched === undefined) device.vouched = value.vouched;
  }
}

/** The removed devices that nobody has vouched for. */
export const removedDevices = perHead(
  async (view): Promise<RemovedDevices> =>
    new Map([...(await formerDevices(view))].filter(([, { vouched }]) => !vouched)),
);

/** Where the signing device is not known, it may be any of the account's. */
export function signedByAny(
  devices: Map<string, { account: string }>,
  signer: { account: string; device: string | null },
): boolean {
  if (signer.device !== null) return devices.has(signer.device);
  return [...devices.values()].some(({ account }) => account === signer.account);
}
