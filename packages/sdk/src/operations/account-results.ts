// What the operations on accounts, projects and teams return, where no lower layer has the type.

import type { Role } from "@openmates/protocol";
import type { DeviceInfo } from "../account/devices.ts";
import type { Admission, OpenInvite } from "../joining/admission.ts";
import type { NewInvitation } from "../joining/invitations.ts";
import type { ProjectId } from "../model/ids.ts";
import type { MemberInfo } from "../team/members.ts";
import type { ProjectSettings } from "../team/settings.ts";
import type { TokenInfo } from "../team/tokens.ts";

/** A project that this device has. */
export interface ProjectInfo {
  /** Its id. */
  project_id: ProjectId;
  /** What this device calls it. */
  name: string;
  /** `embedded`, or a URL. */
  relay: string;
  /** Your role. Null if this account is no longer a member. */
  role: Role | null;
  /** Whether it is used where no folder is linked. */
  default: boolean;
  /** Whether commands use it here when they name no project. */
  current: boolean;
  /** The folders that are linked to it. */
  folders: string[];
}

/** Your projects. */
export interface ProjectList {
  /** In the order in which this device got them. */
  projects: ProjectInfo[];
}

/** Who and where you are. */
export interface Identity {
  /** Your account's id. */
  account_id: string;
  /** The name that new projects know you by. */
  name: string;
  /** This device's public key, in hex. */
  device_id: string;
  /** Where this device's key is kept. */
  key_store: string;
  /** The state folder. Null in a browser. */
  state_dir: string | null;
  /** The project that this call used. */
  project: ProjectInfo;
}

/** Your account's devices. */
export interface DeviceList {
  /** Oldest first. */
  devices: DeviceInfo[];
}

/** A pairing code that was just made. */
export type NewPairing = Omit<NewInvitation, "role">;

/** How far a login has got. */
export interface Login {
  /** True until the device that made the code has admitted this one. */
  pending: boolean;
  /** The account's id. Null while pending. */
  account_id: string | null;
  /** Your name. Null while pending. */
  name: string | null;
  /** The names of the projects that this device now has. */
  projects: string[];
}

/** A finished logout. */
export interface Logout {
  /** Always true. */
  logged_out: boolean;
}

/** A backup that was written. */
export interface Backup {
  /** Its path. */
  file: string;
  /** The names of the projects in it. */
  projects: string[];
}

/** A change of your name. */
export interface Renaming {
  /** The new name. A project numbers it if another member has it. */
  name: string;
}

/** A project's members. */
export interface MemberList {
  /** People and tokens. */
  members: MemberInfo[];
}

/** A change of a member's role. */
export interface RoleChange {
  /** The member, in the new role. */
  member: MemberInfo;
}

/** This computer's open codes. */
export interface InvitationList {
  /** The project's invitations, and then the pairing codes. */
  invites: OpenInvite[];
}

/** An admission. */
export interface AdmissionResult {
  /** Who was let in. */
  admitted: Admission;
}

/** How far a join has got. */
export interface JoinResult {
  /** True until the inviter has admitted you. */
  pending: boolean;
  /** Null while pending. */
  project: ProjectInfo | null;
  /** While pending: what the inviter needs in order to admit an owner. */
  confirmation_code: string | null;
}

/** A project's settings. */
export interface SettingsResult {
  /** As they are after any change. */
  settings: ProjectSettings;
}

/** A project's tokens. */
export interface TokenList {
  /** Those that have not been removed. */
  tokens: TokenInfo[];
}

/** The end of a token. */
export interface TokenRevocation {
  /** The token. */
  revoked: TokenInfo;
  /** For other members to check with `verify`. */
  head: string;
}

/** A project that passed every check. */
export interface Verification {
  /** Its id. */
  project_id: ProjectId;
  /** Its name. */
  name: string;
  /** How many entries were checked. */
  entries: number;
  /** The last of them. Another device can check that it has the same history. */
  head: string;
}
