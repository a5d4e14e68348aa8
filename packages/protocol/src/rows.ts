import type { Assignee } from "./changes.ts";
import { LIMITS } from "./limits.ts";
import type { ActiveAi, GrantedAi, Role, Status } from "./vocabulary.ts";

/** A change's place: its entry's number, and its position in that commit. */
export type Position = [seq: number, change: number];

/** No change of entry `seq` stands later than this. */
export function endOfEntry(seq: number): Position {
  return [seq, LIMITS.changesPerCommit - 1];
}

export interface LogRow {
  kind: "project" | "account";
  rules: number;
  epoch: number;
  /** From a removal, or the founding, until the next epoch starts. No content is taken meanwhile. */
  needsEpoch: boolean;
  /** Whether an AI's finished work waits for a person. */
  review: boolean;
  /** How many tasks were ever created. */
  tasks: number;
  /** The entry that closed the log on its old relay, until a device opens it on the new one. */
  moving?: number;
}

export interface Seat {
  role: Role;
  devices: string[];
  /** The one of `devices` that is the main recovery phrase. */
  phrase?: string;
  /** Those of `devices` that are marked as browsers. Absent if there are none. */
  browsers?: string[];
  /** Set if the account is a token: when it ends, and the device that made it and so knows its key. */
  token?: { expires: number; madeBy: string };
}

/** A seat's devices that have all of its role's powers: its computers and phrases. */
export function fullDevices({ devices, browsers }: Seat): string[] {
  return devices.filter((device) => !browsers?.includes(device));
}

/** The current members and their current devices. */
export type RosterRow = Record<string, Seat>;

/** The tokens that have expired, or whose maker is no longer an owner's device. Any member may remove them. */
export function lapsedTokens(roster: RosterRow, time: number): string[] {
  const isOwners = (device: string): boolean =>
    Object.values(roster).some(({ role, devices }) => role === "owner" && devices.includes(device));
  return Object.entries(roster)
    .filter(([, { token }]) => token && (time >= token.expires || !isOwners(token.madeBy)))
    .map(([account]) => account);
}

/** Stays after a removal, with a null role. */
export interface MemberRow {
  role: Role | null;
  grants: GrantedAi[];
  /** The number of the entry that removed it. */
  removedAt: number | null;
  /** The number of the entry that last admitted it. Devices from an earlier membership do not come back with it. */
  joinedAt: number;
}

export interface DeviceRow {
  account: string;
  addedBy: string;
  /** Where the change that holds its proof and wrap key stands. */
  addedAt: Position;
  /** The number of the entry that removed it. */
  removedAt: number | null;
  expires: number | null;
  /** Set for a recovery phrase: the id of its account's log. */
  recovery?: string;
  /** Its admitter marked it as a browser. Whoever serves the page may hold its key, so it has fewer powers. */
  browser?: true;
}

export interface EpochRow {
  commitment: string;
  at: Position;
}

export interface RepairRow {
  /** The entry that holds the repair. */
  seq: number;
  /** The number of the first entry that it gave up. */
  first: number;
}

export interface Claim {
  account: string;
  ai: ActiveAi | null;
  time: number;
  /** Whether the claim made the assignment, so that releasing it takes that back. */
  assigned: boolean;
}

export interface TaskRow {
  number: number;
  version: number;
  status: Status;
  assignee: Assignee;
  claim: Claim | null;
  createdAt: number;
  updatedAt: number;
  /** The changes that hold the newest card and body. */
  card: Position;
  body: Position | null;
  /** Whether it is erased. */
  deleted: boolean;
  /** The entry that put it in the trash. Restoring takes this away, and erasing does not. */
  trashed?: number;
  /** The entry that last brought it back from the trash. */
  restored?: number;
}

/** Whether a task is neither in the trash nor erased. */
export function isLive({ deleted, trashed }: TaskRow): boolean {
  return !deleted && !trashed;
}

export function isInTrash({ deleted, trashed }: TaskRow): boolean {
  return !deleted && !!trashed;
}

export interface CommentRow {
  account: string;
  at: Position;
  deleted: boolean;
  /** The AI that wrote it. Version 1 of the rules did not note that. */
  ai?: ActiveAi;
  /** Absent until the first edit makes it 2. */
  version?: number;
}

export interface RecordRow {
  version: number;
  /** Who created it. */
  account: string;
  at: Position;
  deleted: boolean;
}

/** Whether a device may act: it is not removed, and belongs to its account's current membership. */
export function isCurrentDevice(device: DeviceRow, member: MemberRow | undefined): boolean {
  return device.removedAt === null && !!member?.role && device.addedAt[0] >= member.joinedAt;
}

/** What to tell a device that is not current. */
export function whyShutOut(member: MemberRow | undefined, device: DeviceRow | undefined): string {
  if (member && !member.role) return "You are no longer a member of this project: you left it, or were removed.";
  return device?.removedAt
    ? "This device was removed from its account. To use it again, log out, and then log in."
    : "This device is not a member of the project.";
}

/** A row's name, which carries the type of its value. */
export type RowKey<Value = unknown> = string & { readonly value?: Value };

/** All of a log's state. The relay and every client derive the same rows, as JSON, under these names. */
export const rowKey = {
  log: "log" as RowKey<LogRow>,
  roster: "roster" as RowKey<RosterRow>,
  member: (account: string): RowKey<MemberRow> => `member/${account}`,
  device: (device: string): RowKey<DeviceRow> => `device/${device}`,
  epoch: (epoch: number): RowKey<EpochRow> => `epoch/${epoch}`,
  /** The number of the entry in which an intent landed. */
  intent: (account: string, intent: string): RowKey<number> => `intent/${account}/${intent}`,
  /** By the hash of the first entry that was given up. */
  repair: (hash: string): RowKey<RepairRow> => `repair/${hash}`,
  task: (task: string): RowKey<TaskRow> => `task/${task}`,
  /** The id of `TASK-number`. */
  number: (number: number): RowKey<string> => `number/${number}`,
  comment: (task: string, comment: string): RowKey<CommentRow> => `comment/${task}/${comment}`,
  /** The number of the entry that last added, edited or deleted one of a task's comments. */
  discussion: (task: string): RowKey<number> => `discussion/${task}`,
  record: (kind: string, id: string): RowKey<RecordRow> => `record/${kind}/${id}`,
};

/** Rows by name. A row that does not exist is absent or undefined. */
export type Rows = Map<string, unknown>;
