const OPEN_STATES = ["queued", "needs_approval", "connecting", "running", "waiting"] as const;
export const RUN_STATES = [...OPEN_STATES, "succeeded", "failed", "stopped", "timed_out", "lost"] as const;

/** What runs are listed by. One that is interrupted counts as that alone. */
export const LISTED_STATES = [...RUN_STATES, "interrupted"] as const;

/** How a run stands. The first five are open, and the rest have ended. */
export type RunState = (typeof RUN_STATES)[number];

export const STATE_NAMES: Record<RunState, string> = {
  queued: "queued",
  needs_approval: "needs approval",
  connecting: "connecting",
  running: "running",
  waiting: "waiting on you",
  succeeded: "succeeded",
  failed: "failed",
  stopped: "stopped",
  timed_out: "timed out",
  lost: "lost",
};

interface Standing {
  state: RunState;
  interrupted: boolean;
  question?: { kind: string } | null;
  can_approve?: boolean;
  computer?: { owner: string };
}

/** How a run stands, in words. The state that an interrupted run last had would say that it is at work. */
export function stateName({ state, interrupted, question, can_approve, computer }: Standing): string {
  // Any member may answer a question, but a permission is for the computer's owner to give.
  if (state === "waiting" && question?.kind === "permission" && !can_approve) return `waiting on ${computer?.owner}`;
  return interrupted ? "interrupted" : STATE_NAMES[state];
}

export function isOpen(state: RunState): boolean {
  return (OPEN_STATES as readonly RunState[]).includes(state);
}

/** Whether a process is at work on the run. */
export function isActive(state: RunState): boolean {
  return state === "connecting" || state === "running";
}

export function isFailure(state: RunState): boolean {
  return state === "failed" || state === "timed_out" || state === "lost";
}
