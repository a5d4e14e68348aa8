import {
  type Commit,
  devicesRemovedBy,
  EMPTY_HEAD,
  fullDevices,
  type Head,
  type RosterRow,
  type Transport,
} from "@openmates/protocol";
import { rosterOf } from "../people/roster.ts";
import type { Project } from "../project/project.ts";
import { storeAccess } from "../replica/access.ts";
import type { ProjectView } from "../replica/view.ts";
import { memoryStore } from "../store/memory.ts";
import { type Connection, pull } from "../sync/pull.ts";

/** The relay's whole log, verified from its first entry into a replica apart from this device's own. */
export async function fetchBranch(project: Project, from?: Transport): Promise<Connection> {
  const connection = await project.connect(storeAccess(memoryStore(), project.owner));
  if (from) connection.transport = from;
  await pull(connection, EMPTY_HEAD);
  return connection;
}

/** The first of our entries that the other branch has replaced with another. */
export async function firstAbandoned(ours: ProjectView, theirs: ProjectView): Promise<Head | undefined> {
  const differ = async (seq: number): Promise<boolean> =>
    (await ours.log.hashAt(seq)) !== (await theirs.log.hashAt(seq));
  let high = Math.min((await ours.log.head()).seq, (await theirs.log.head()).seq);
  if (!(await differ(high))) return undefined;
  for (let low = 0; low + 1 < high; ) {
    const middle = (low + high) >> 1;
    if (await differ(middle)) high = middle;
    else low = middle;
  }
  return { seq: high, hash: (await ours.log.hashAt(high)) as string };
}

export async function commitsFrom({ log }: ProjectView, first: number): Promise<[seq: number, commit: Commit][]> {
  const pages: [number, Commit][][] = [];
  for await (const page of log.commitsAfter(first - 1)) pages.push(page);
  return pages.flat();
}

export function isOwnersDevice(roster: RosterRow, account: string, device: string): boolean {
  return roster[account]?.role === "owner" && fullDevices(roster[account]).includes(device);
}

/** A member, or one of their devices, and the device that removed them. */
export interface Removal {
  account: string;
  device?: string;
  /** A recovery phrase's own agreement. */
  release?: string;
  by: string;
}

/** Whom our branch removed from entry `first` on, and the other branch still lets in. */
export async function unappliedRemovals(ours: ProjectView, theirs: ProjectView, first: number): Promise<Removal[]> {
  const [ourRoster, theirRoster] = [await rosterOf(ours), await rosterOf(theirs)];
  const removals = new Map<string, Removal>();
  for (const [, { changes, device: by }] of await commitsFrom(ours, first)) {
    for (const change of changes) {
      if (change.type === "member.remove" && !ourRoster[change.account] && theirRoster[change.account]) {
        removals.set(change.account, { account: change.account, by });
      }
      for (const { device, release } of devicesRemovedBy(change)) {
        const account = Object.keys(theirRoster).find((member) => theirRoster[member]?.devices.includes(device));
        if (account) removals.set(device, { account, device, release, by });
      }
    }
  }
  return [...removals.values()];
}
