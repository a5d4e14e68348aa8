import { randomUUID } from "node:crypto";
import { isAlive, markOf, type ProcessMark } from "@openmates/agents/system";
import { fail, type LocalData, type Session, suggest } from "@openmates/sdk";

const PREFIX = "runner/lease/";
export const RUNNER_LEASE = "runner";

/** One process's sole right to something on this computer. It lapses when that process ends, however it ends. */
export interface Lease {
  holder: ProcessMark;
  /** Tells apart two runners in one process. */
  token: string;
  /** Whether it takes one of the computer's slots. */
  slot?: boolean;
  agent?: ProcessMark;
  /** Asks the runner to stop, so that nobody has to signal a pid. */
  stop?: boolean;
}

export const taskLease = (project: string, task: string): string => `task/${project}/${task}`;
export const queueLease = (queue: string): string => `queue/${queue}`;
export const outlookLease = (project: string): string => `outlook/${project}`;
export const reportLease = (project: string, task: string): string => `report/${project}/${task}`;

export function refuseSecondRunner(): never {
  return fail("ALREADY_EXISTS", "A runner is already up on this computer.", suggest("To end it", "runner.stop"));
}

async function leaseIn(data: LocalData, name: string): Promise<Lease | undefined> {
  return JSON.parse((await data.getClear(PREFIX + name)) ?? "null") ?? undefined;
}

async function liveLeasesIn(data: LocalData): Promise<Map<string, Lease>> {
  const leases = new Map<string, Lease>();
  for await (const [name, text] of data.scanClear(PREFIX)) leases.set(name, JSON.parse(text));
  return new Map([...leases].filter(([, { holder }]) => isAlive(holder)));
}

export async function liveLease(session: Session, name: string): Promise<Lease | undefined> {
  const lease = await session.readDevice((data) => leaseIn(data, name));
  return lease && isAlive(lease.holder) ? lease : undefined;
}

export const liveLeases = (session: Session): Promise<Map<string, Lease>> => session.readDevice(liveLeasesIn);

export const slotsTaken = (leases: Map<string, Lease>): number =>
  [...leases.values()].filter(({ slot }) => slot).length;

export interface HeldLease {
  /** The agent that an earlier holder may have left running when it died. */
  orphan: ProcessMark | undefined;
  update(patch: Partial<Lease>): Promise<void>;
  release(): Promise<void>;
}

/** Does nothing unless the lease still has this token. A null `patch` releases it. */
export function updateLease(
  session: Session,
  name: string,
  token: string,
  patch: Partial<Lease> | null,
): Promise<void> {
  return session.updateDevice(async (data) => {
    const lease = await leaseIn(data, name);
    if (lease?.token === token) await data.setClear([[PREFIX + name, patch && JSON.stringify({ ...lease, ...patch })]]);
  });
}

/** Undefined if a live process holds it, or if it needs one of `slots` and none is free. */
export function takeLease(session: Session, name: string, slots?: number): Promise<HeldLease | undefined> {
  return session.updateDevice(async (data) => {
    const live = await liveLeasesIn(data);
    if (live.has(name) || slotsTaken(live) >= (slots ?? Infinity)) return undefined;
    const [token, orphan] = [randomUUID(), (await leaseIn(data, name))?.agent];
    const lease: Lease = { holder: markOf(process.pid), token, slot: slots !== undefined, agent: orphan };
    await data.setClear([[PREFIX + name, JSON.stringify(lease)]]);
    return {
      orphan,
      update: (patch) => updateLease(session, name, token, patch),
      release: () => updateLease(session, name, token, null),
    };
  });
}
