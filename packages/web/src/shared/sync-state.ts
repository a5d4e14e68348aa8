// Whether a project is synced, as the board and the CLI both say it.
import type { ErrorData, SyncReport } from "@openmates/sdk";

/** What is known of the way to the relay. A caller leaves out what it cannot know. */
export interface Link {
  online?: boolean;
  slow?: boolean;
  fault?: ErrorData | null;
}

export const SYNC_NAMES = {
  removed: "No access",
  faulty: "Not syncing",
  offline: "Out of reach",
  slow: "Relay is slow",
  queued: "Changes queued",
  rejected: "Changes not applied",
  local: "Encrypted, local",
  synced: "Encrypted, synced",
};

export type SyncState = keyof typeof SYNC_NAMES;

/** The worst that is so. A project is synced only if nothing else is. */
export function syncStateOf(report: SyncReport & Link): SyncState {
  if (report.shut_out && report.fault?.code !== "INTEGRITY_ERROR") return "removed";
  if (report.fault) return "faulty";
  if (report.online === false) return "offline";
  if (report.slow) return "slow";
  if (report.queued > 0) return "queued";
  if (report.rejected.length > 0) return "rejected";
  return report.relay === "embedded" ? "local" : "synced";
}
