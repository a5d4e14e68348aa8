import type { Session } from "@openmates/sdk";

/** Milliseconds on a clock that never jumps. It is only for measuring pauses and time at work. */
export const monotonicNow = (): number => performance.now();

/** The session's clock, in Unix milliseconds. */
export const wallClock = ({ services }: Session): number => (services.now ?? Date.now)();
