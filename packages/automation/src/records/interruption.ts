import type { Presences } from "../computer/presence.ts";
import { isActive, type RunState } from "../states.ts";
import type { StoredRun } from "./run.ts";

/** Whether a run has begun, and now waits for nothing but a process. */
export function isUnderWay({ claimed }: StoredRun, state: RunState): boolean {
  return isActive(state) || (state === "queued" && claimed);
}

export function isInterrupted(run: StoredRun, state: RunState, presence: Presences): boolean {
  return isUnderWay(run, state) && presence.isDown(run.computer);
}
