// Neither service can refuse a stale write, and Notion cannot refuse a repeated one. So whoever writes to a ticket first
// says so in the log, where exactly one wins.
import { randomUUID } from "node:crypto";
import type { Session } from "@openmates/sdk";
import { LONGEST_REQUEST_SECONDS } from "../tracker/requests.ts";
import type { Bridge } from "./bridge.ts";
import type { SyncState } from "./state.ts";

export type Lease = NonNullable<SyncState["sender"]>;

const LEASE_SECONDS = 600;
const CLOCK_SLACK_SECONDS = 60;
const inUse = new Set<string>();

export async function withLease<T>(session: Session, work: (lease: Lease) => Promise<T>): Promise<T> {
  const id = randomUUID();
  inUse.add(id);
  const lease = { device: session.device.id, pid: process.pid, id, until: session.now() + LEASE_SECONDS };
  return work(lease).finally(() => inUse.delete(id));
}

/** A lease lapses with time, and on its own device as soon as its process is gone. */
export function isHeld({ project: { session }, runner }: Bridge, lease: Lease | undefined): boolean {
  const left = (lease?.until ?? 0) - session.now();
  if (!lease || left <= 0 || left > 2 * LEASE_SECONDS) return false;
  if (lease.device !== session.device.id) return true;
  return lease.pid === process.pid ? inUse.has(lease.id) : runner.isRunning(lease.pid);
}

export function outlastsRequest(session: Session, lease: Lease): boolean {
  return lease.until - session.now() > LONGEST_REQUEST_SECONDS + CLOCK_SLACK_SECONDS;
}
