import { type ProjectView, removedDevices } from "@openmates/sdk";
import { SCHEDULE } from "../records/schedule.ts";
import type { TrustPolicy } from "../trust/shared-records.ts";

/** The removed devices because of which a schedule is paused. */
export interface Hold {
  /** They edited it. An approval lifts that. */
  authors: string[];
  /** They were given its webhook's secret. A new secret lifts that. */
  secretHolders: string[];
}

export async function holdOn(view: ProjectView, id: string, policy: TrustPolicy): Promise<Hold> {
  const removed = await removedDevices(view);
  const versions = removed.size > 0 ? await SCHEDULE.trusted(view, id, policy) : undefined;
  if (!versions) return { authors: [], secretHolders: [] };
  const { value, hash, seq } = versions.current;
  const authors = policy.approved(hash, seq) ? [] : versions.authors.flatMap(({ device }) => device ?? []);
  const holders = new Set<string>();
  // The seed changes with the secret. A device that was only taken off the list still knows it.
  for await (const { value: earlier } of value.hook ? SCHEDULE.versions(view, id) : []) {
    if (earlier.hook?.seed === value.hook?.seed) for (const device in earlier.hook?.secrets) holders.add(device);
  }
  const isRemoved = (device: string): boolean => removed.has(device);
  return { authors: authors.filter(isRemoved), secretHolders: [...holders].filter(isRemoved) };
}

export async function isHeld(view: ProjectView, id: string, policy: TrustPolicy): Promise<boolean> {
  const { authors, secretHolders } = await holdOn(view, id, policy);
  return authors.length + secretHolders.length > 0;
}
