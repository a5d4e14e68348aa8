import type { DeviceRemoval } from "@openmates/sdk";

/** Something of a removed device's that no longer takes effect on this computer. */
export interface HeldItem {
  /** The name of its project. */
  project: string;
  /** An `approval` is of a run or a merge. A `member` is one whom it admitted, and whom trusting all members covered. */
  kind: "task" | "approval" | "memory" | "skill" | "schedule" | "webhook" | "member";
  /** A task's short id, a schedule's id, or a name. */
  id: string;
  /** Its title, description or name. */
  title: string;
}

/** A removed device that has not been vouched for. */
export interface RemovedDeviceInfo {
  /** The device's id. */
  device_id: string;
  /** For another member's device, that member's name and the start of its id. */
  name: string;
  /** Whether `devices.distrust` has been run on it. */
  distrusted: boolean;
  /** What it wrote that now waits for approval or is paused. */
  held: HeldItem[];
}

/** The result of removing a device. */
export interface DeviceRemovalResult extends DeviceRemoval {
  /** What it wrote that now waits for approval or is paused. */
  held: HeldItem[];
}

/** The removed devices that hold something back. */
export interface RemovedDeviceList {
  /** Each with what it holds back, over all projects. */
  devices: RemovedDeviceInfo[];
}

/** The result of vouching for removed devices, or of distrusting them. */
export interface VouchResult {
  /** The devices' names. */
  names: string[];
  /** The projects in which that was recorded. */
  projects: string[];
}
