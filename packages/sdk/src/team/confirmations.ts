import {
  devicesRemovedBy,
  EMPTY_HEAD,
  fail,
  formatHead,
  type Head,
  isValidHead,
  MOST_HEADS,
  type SignedHead,
} from "@openmates/protocol";
import { lastRemoval } from "../people/last-removal.ts";
import { memberName, rosterOf } from "../people/roster.ts";
import { replacedOwners } from "../people/successors.ts";
import type { Project } from "../project/project.ts";
import type { LogEvent } from "../replica/log.ts";
import type { ProjectView } from "../replica/view.ts";
import { openDisputes } from "../sync/disputes.ts";
import { HeadDispute, tradeHeads } from "../sync/heads.ts";

/** How far one device is known to have verified a project. */
export interface DeviceHead {
  /** Its account's id. */
  account_id: string;
  /** Its member's name. */
  name: string;
  /** Its public key, in hex. */
  device_id: string;
  /** Whether it is this device. */
  current: boolean;
  /** The newest entry that it is known to have signed for. Null if there is none. */
  entry: number | null;
  /** When it did, by its own clock, in Unix seconds. */
  signed_at: number | null;
  /** `waiting` until it has signed for the last removal, and `disputed` if it has signed for another history. */
  state: "confirmed" | "waiting" | "disputed";
}

/** The newest removal from a project. */
export interface LastRemoval {
  /** The number of its entry. */
  entry: number;
  /** The member who was removed, or who lost a device. */
  name: string;
  /** Which of the two it was. */
  kind: "member" | "device";
  /** Unix seconds. */
  removed_at: number;
}

/** Who has signed for how much of a project's history. */
export interface HeadReport {
  /** This device's head, as `verify` takes it. */
  head: string;
  /** Null if nobody was ever removed. */
  removal: LastRemoval | null;
  /** The members' devices, without their recovery phrases. */
  devices: DeviceHead[];
  /** `too_old` if the relay keeps no heads, so that only writes confirm. `unreachable` if this is what was last known. */
  relay: "ok" | "too_old" | "unreachable";
}

/** What this device has checked. A relay cannot take a confirmation back by withholding it later. */
interface Known {
  heads: Record<string, Head & { time: number }>;
  /** How far the commits have been read. */
  read: Head;
}

const knownName = ({ log }: ProjectView): string => `${log.prefix}known-heads`;

async function loadKnown(view: ProjectView): Promise<Known> {
  const text = (await view.log.transaction.get(knownName(view))) as string | undefined;
  const known: Known | undefined = text && JSON.parse(text);
  // After a repair, what was signed on the abandoned branch confirms nothing.
  return known && (await view.contains(known.read)) ? known : { heads: {}, read: EMPTY_HEAD };
}

/** Adds the heads that the relay gave, and each commit's `seen`, which is all that an older client signs. */
async function learn(view: ProjectView, served: SignedHead[], removedAt: number | undefined): Promise<Known["heads"]> {
  const { heads, read } = await loadKnown(view);
  const isNews = (device: string, { seq }: Head): boolean => seq > (heads[device]?.seq ?? 0);
  for (const head of served) {
    const { device, seq, hash, time } = head;
    const counts = isNews(device, head) && (await view.deviceState(device)) && (await view.contains(head));
    if (counts && isValidHead(view.project, head)) heads[device] = { seq, hash, time };
  }
  const head = await view.head();
  for await (const commits of view.changesSince(Math.max(read.seq, (removedAt ?? head.seq) - 1))) {
    for (const [seq, { device, seen, time }] of commits) {
      // Whoever wrote the removal knows of it.
      const signed = seq === removedAt ? { seq, hash: (await view.log.hashAt(seq)) as string } : seen;
      if (isNews(device, signed)) heads[device] = { ...signed, time };
    }
  }
  await view.log.transaction.write([[knownName(view), JSON.stringify({ heads, read: head })]]);
  return heads;
}

async function describeRemoval(view: ProjectView, { at, time, change }: LogEvent): Promise<LastRemoval> {
  const device = devicesRemovedBy(change)[0]?.device ?? "";
  const account = change.type === "member.remove" ? change.account : await view.ownerOfDevice(device);
  const isReplaced = (await replacedOwners(view)).has(account ?? "");
  const name = `${await memberName(view, account ?? "")}${isReplaced ? " (earlier account)" : ""}`;
  return { entry: at[0], name, kind: device ? "device" : "member", removed_at: time };
}

/** The entry that first admitted each member. A newcomer keeps a log only if it holds that, and so all that came before. */
async function firstAdmissions({ log }: ProjectView): Promise<Map<string, number>> {
  const admissions = new Map<string, number>();
  // A token is admitted again when its maker's key is replaced, and need never hear of that.
  for await (const { at, change } of log.events("log"))
    if (change.type === "member.add" && !admissions.has(change.account)) admissions.set(change.account, at[0]);
  return admissions;
}

async function report(view: ProjectView, served: SignedHead[]): Promise<Omit<HeadReport, "relay">> {
  const [removal, head] = [await lastRemoval(view), await view.head()];
  const removedAt = removal?.at[0];
  const heads = await learn(view, served, removedAt);
  const disputed = new Set((await openDisputes(view)).held.map((dispute) => dispute.head.device));
  const admissions = await firstAdmissions(view);
  const devices: DeviceHead[] = [];
  for (const [account_id, seat] of Object.entries(await rosterOf(view))) {
    const name = await memberName(view, account_id);
    const joinedAt = admissions.get(account_id) ?? 0;
    for (const device_id of seat.devices) {
      if ((await view.deviceState(device_id))?.recovery) continue;
      const current = device_id === view.device;
      const { seq = null, time = null } = (current ? { ...head, time: null } : heads[device_id]) ?? {};
      const knows = Math.max(seq ?? 0, joinedAt) >= (removedAt ?? 0);
      const state = disputed.has(device_id) ? "disputed" : knows ? "confirmed" : "waiting";
      devices.push({ account_id, name, device_id, current, entry: seq, signed_at: time, state });
    }
  }
  return { head: formatHead(head), removal: removal ? await describeRemoval(view, removal) : null, devices };
}

/** It answers during a dispute too, since it shows whose that is. */
export async function reportHeads(project: Project): Promise<HeadReport> {
  const { online } = await project.catchUp().catch((error) => {
    if (error instanceof HeadDispute) return { online: true };
    throw error;
  });
  const reason = await project.local.read((view) => view.shutOut());
  if (reason) fail("FORBIDDEN", reason);
  const { heads } = online ? await tradeHeads(await project.connect(), project.session.now(), MOST_HEADS) : {};
  const relay = heads ? "ok" : online ? "too_old" : "unreachable";
  return { ...(await project.local.write((view) => report(view, heads ?? []))), relay };
}

/** The names of the members who have a device that is not known to have seen the last removal. It asks no relay. */
export async function yetToConfirm(project: Project): Promise<string[]> {
  const { devices } = await project.local.write((view) => report(view, []));
  const waiting = devices.filter(({ state }) => state !== "confirmed");
  return [...new Map(waiting.map(({ account_id, name }) => [account_id, name])).values()];
}
