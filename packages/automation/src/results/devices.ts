/** Something of a removed device's that no longer takes effect on this computer. */
export interface HeldItem {
  project: string;
  /** An `approval` is of a run or a merge. A `member` is one whom it admitted, and whom `runner trust --all` covered. */
  kind: "task" | "approval" | "memory" | "skill" | "schedule" | "webhook" | "member";
  /** A task's short id, a schedule's id, or a name. */
  id: string;
  title: string;
}

/** A removed device that has not been vouched for. */
export interface RemovedDeviceInfo {
  device_id: string;
  /** For another member's device, that member's name and the start of its id. */
  name: string;
  /** Whether `devices.distrust` has been run on it. */
  distrusted: boolean;
  held: HeldItem[];
}
