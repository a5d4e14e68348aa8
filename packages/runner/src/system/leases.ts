import { randomUUID } from "node:crypto";
import { fail, type Session, type Transaction, withPrefix } from "@openmates/sdk";
import { isAlive, markOf, type ProcessMark } from "./processes.ts";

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
  /** Set by `runner stop`, which therefore never has to signal a pid. */
  stop?: boolean;
}

export const taskLease = (project: string, task: string): string => `task/${project}/${task}`;
export const reportLease = (project: string, task: string): string => `report/${project}/${task}`;

export function refuseSecondRunner(): never {
  return fail("ALREADY_EXISTS", "A runner is already up on this computer. To end it: openmates runner stop");
}

async function leasesIn(transaction: Transaction): Promise<Map<string, Lease>> {
  const stored = await transaction.range(withPrefix(PREFIX));
  return new Map(stored.map(([key, text]) => [key.slice(PREFIX.length), JSON.parse(text as string)]));
}

export async function liveLease({ services }: Session, name: string): Promise<Lease | undefined> {
  const text = await services.store.read((transaction) => transaction.get(PREFIX + name));
  const lease: Lease | undefined = text && JSON.parse(text as string);
  return lease && isAlive(lease.holder) ? lease : undefined;
}

export async function liveLeases({ services }: Session): Promise<Map<string, Lease>> {
  return new Map([...(await services.store.read(leasesIn))].filter(([, { holder }]) => isAlive(holder)));
}

export interface HeldLease {
  /** The agent that a holder which died may have left running. */
  orphan: ProcessMark | undefined;
  update(patch: Partial<Lease>): Promise<void>;
  release(): Promise<void>;
}

export function updateLease(
  { services }: Session,
  name: string,
  token: string,
  patch: Partial<Lease> | null,
): Promise<void> {
  return services.store.write(async (transaction) => {
    const lease = (await leasesIn(transaction)).get(name);
    if (lease?.token === token)
      await transaction.write([[PREFIX + name, patch && JSON.stringify({ ...lease, ...patch })]]);
  });
}

/** Undefined if a live process holds it, or if it needs one of `slots` and none is free. */
export function takeLease(session: Session, name: string, slots?: number): Promise<HeldLease | undefined> {
  return session.services.store.write(async (transaction) => {
    const leases = await leasesIn(transaction);
    const before = leases.get(name);
    if (before && isAlive(before.holder)) return undefined;
    const taken = [...leases.values()].filter(({ slot, holder }) => slot && isAlive(holder)).length;
    if (slots !== undefined && taken >= slots) return undefined;
    const token = randomUUID();
    const lease: Lease = { holder: markOf(process.pid), token, slot: slots !== undefined, agent: before?.agent };
    await transaction.write([[PREFIX + name, JSON.stringify(lease)]]);
    return {
      orphan: before?.agent,
      update: (patch) => updateLease(session, name, token, patch),
      release: () => updateLease(session, name, token, null),
    };
  });
}
