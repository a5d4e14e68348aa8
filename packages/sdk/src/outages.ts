import { hasCode, type OpenMatesError, type Transport } from "@openmates/protocol";

/** A relay that fails faster than this costs nothing to ask again. */
const SLOW_MS = 1000;
const REMEMBERED_MS = 5000;

const outages = new WeakMap<Transport, { error: OpenMatesError; until: number }>();

/** Why not to ask this relay just now: it hung a moment ago, and each step of a command must not wait for it anew. */
export function recentOutage(transport: Transport): OpenMatesError | undefined {
  const outage = outages.get(transport);
  return outage && performance.now() < outage.until ? outage.error : undefined;
}

export async function notingOutage<T>(transport: Transport, work: () => Promise<T>): Promise<T> {
  const began = performance.now();
  try {
    const result = await work();
    outages.delete(transport);
    return result;
  } catch (error) {
    const now = performance.now();
    if (hasCode(error, "RELAY_UNREACHABLE") && now - began >= SLOW_MS) {
      outages.set(transport, { error, until: now + REMEMBERED_MS });
    }
    throw error;
  }
}
