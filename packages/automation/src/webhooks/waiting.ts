import { HOOK_LIMITS, OpenMatesError, type Project } from "@openmates/sdk";

/** This is asked in passing, so a slow relay must not hold the caller up. */
const PATIENCE_MS = 2000;

/**
 * How many deliveries the relay holds for each of these webhooks. Undefined if it does not say: it is out of reach or
 * too old, or this account is a viewer.
 */
export async function countWaiting(project: Project, hooks: string[]): Promise<Map<string, number> | undefined> {
  if (project.isEmbedded || hooks.length === 0) return undefined;
  const signal = AbortSignal.timeout(PATIENCE_MS);
  try {
    const held = await project.relayHooks({ action: "list", hooks: hooks.slice(0, HOOK_LIMITS.perProject) }, signal);
    const counts = new Map(hooks.map((hook) => [hook, 0]));
    for (const { hook } of held) counts.set(hook, (counts.get(hook) ?? 0) + 1);
    return counts;
  } catch (error) {
    if (signal.aborted || error instanceof OpenMatesError) return undefined;
    throw error;
  }
}
