// What the operations return. Times are Unix seconds, and an absent value is null.

export type * from "./results/computers.ts";
export type * from "./results/devices.ts";
export type * from "./results/insight.ts";
export type * from "./results/landing.ts";
export type * from "./results/memory.ts";
export type * from "./results/review.ts";
export type * from "./results/runs.ts";
export type * from "./results/schedules.ts";
export type * from "./results/skills.ts";
export type * from "./results/split.ts";
export type { RunState } from "./states.ts";
