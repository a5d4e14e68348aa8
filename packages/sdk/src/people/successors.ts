import { fromHex, toHex, verify } from "@openmates/crypto";
import { field, lazy } from "@openmates/protocol";
import * as z from "zod/mini";
import type { Intent } from "../model/intents.ts";
import type { Device } from "../replica/device.ts";
import { RecordType } from "../replica/records.ts";
import type { ProjectView } from "../replica/view.ts";
import { rosterOf } from "./roster.ts";

const LABEL = "successor";

/**
 * By a device's id: the key that the same computer goes on with. Both keys sign it, so that nobody can take over
 * another's runs, or plant their own on another.
 */
export const SUCCESSOR = new RecordType<{ device: string; signature: string }>({
  kind: "successor",
  schema: lazy(() => z.object({ device: field.hash(), signature: z.string().check(z.regex(/^[0-9a-f]{128}$/)) })),
  believedFrom:
    (view, id) =>
    async ({ seq, value }) =>
      (await view.signerOf(seq)) === id && verify(value.device, fromHex(value.signature), LABEL, id),
  goesWithTask: false,
});

export function nameSuccessor(view: ProjectView, next: Device): Intent {
  return SUCCESSOR.put(view.device, { device: next.id, signature: toHex(next.signer().sign(LABEL, view.device)) });
}

const cache = new WeakMap<ProjectView, { seq: number; successors: Map<string, string> }>();

/** Each device whose key was replaced → the one that followed it. */
export async function successors(view: ProjectView): Promise<Map<string, string>> {
  const { seq } = await view.log.head();
  const known = cache.get(view);
  if (known?.seq === seq) return known.successors;
  const found = new Map((await SUCCESSOR.readAll(view)).map(({ id, value }) => [id, value.device]));
  cache.set(view, { seq, successors: found });
  return found;
}

/** Every id that the computer with this one has had or goes on to have, oldest first. */
export async function keysOf(view: ProjectView, device: string): Promise<string[]> {
  const links = [...(await successors(view))];
  const keys = [device];
  for (let grew = true; grew; ) {
    const earlier = links.find(([from, to]) => to === keys[0] && !keys.includes(from));
    if (earlier) keys.unshift(earlier[0]);
    const later = links.find(([from, to]) => from === keys.at(-1) && !keys.includes(to));
    if (later) keys.push(later[1]);
    grew = !!earlier || !!later;
  }
  return keys;
}

/** The id that the computer which once had this one goes by now. */
export async function currentKey(view: ProjectView, device: string): Promise<string> {
  const keys = await keysOf(view, device);
  if (keys.length === 1) return device;
  if (keys.includes(view.device) && (await view.deviceState(view.device))) return view.device;
  const current = Object.values(await rosterOf(view)).flatMap(({ devices }) => devices);
  return keys.find((key) => current.includes(key)) ?? device;
}

/**
 * Each account that an owner has replaced → the new one. That must have removed the old one itself, or a thief could
 * name an accomplice as the successor of a stolen device.
 */
export async function replacedOwners(view: ProjectView): Promise<Map<string, string>> {
  const replaced = new Map<string, string>();
  for (const [from, to] of await successors(view)) {
    const [former, heir] = [await view.ownerOfDevice(from), await view.ownerOfDevice(to)];
    const removedAt = former !== heir && former && (await view.memberState(former))?.removedAt;
    if (former && heir && removedAt && (await view.signerOf(removedAt)) === to) replaced.set(former, heir);
  }
  return replaced;
}

/** This account, and those that it has replaced. Their devices are all removed, so each needs a vouch to count. */
export async function ownAccounts(view: ProjectView): Promise<string[]> {
  const accounts = [view.account];
  const links = [...(await successors(view))];
  // The list grows as it is walked, which takes in the accounts that a replaced one had replaced.
  for (const account of accounts) {
    for (const [from, to] of links) {
      const former = (await view.ownerOfDevice(to)) === account && (await view.ownerOfDevice(from));
      if (former && !accounts.includes(former) && !(former in (await rosterOf(view)))) accounts.push(former);
    }
  }
  return accounts;
}
