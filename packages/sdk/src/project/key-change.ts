import type { Role } from "@openmates/protocol";

/** A replacement of this device's key that is under way. */
export interface KeyChange {
  /**
   * - `renew`: the same computer goes on under the new key.
   * - `copy`: this copy of a state folder becomes another device, and the old key stays in use.
   * - `account`: the new key begins a new account, which takes over from the old one.
   */
  purpose: "renew" | "copy" | "account";
  /** The device's id before and after. */
  from: string;
  to: string;
  /** Whether the new key gets a spare, if the old one has one. */
  spare: boolean;
  failedAt?: number;
}

/** Who this computer was in a log, until the new key has removed that and taken over from it. */
export interface FormerKey {
  device: string;
  account: string;
}

/** What replacing an account does to one project. */
export interface ReplacedSeat {
  /** The project's name. */
  project: string;
  /** Your role there. */
  role: Role;
  /** False if you are no owner. You have then left it, and an owner must invite you again. */
  kept: boolean;
  /** The tokens that your other devices made, which end. */
  ended_tokens: string[];
  /** The members whom your other devices or the phrase admitted. They stay, so check that you know them. */
  admitted_elsewhere: string[];
}

/** What replacing an account changes. */
export interface Replacement {
  /** Each project that the account is in. */
  projects: ReplacedSeat[];
  /** The names of your other devices, which must log out and be paired again. */
  ended_devices: string[];
  /** The projects that this computer was shut out of. The old account stays in them until an owner removes it. */
  beyond_reach: string[];
}
