import type { Replica } from "./replica.ts";

export const SCHEDULE_KIND = "schedule";

const nameIn = ({ indexPrefix }: Replica): string => `${indexPrefix}due`;

/** Notes when a repeating task is next owed, so that a command learns that with one look-up and opens no schedule. */
export function setDueTime(replica: Replica, time: number): Promise<void> {
  return replica.vault.put(replica.log.transaction, nameIn(replica), Math.min(time, Number.MAX_SAFE_INTEGER));
}

export async function isDue(replica: Replica, now: number): Promise<boolean> {
  return ((await replica.vault.get<number>(replica.log.transaction, nameIn(replica))) ?? Infinity) <= now;
}
