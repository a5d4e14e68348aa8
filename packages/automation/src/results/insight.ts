import type { ActiveAi } from "@openmates/sdk";

/** Of the runs that began and ended by themselves. Stopped ones say nothing of the agent, and are left out. */
export interface RunFigures {
  runs: number;
  succeeded: number;
  /** From 0 to 1. Null with no runs. */
  success_rate: number | null;
  /** Time at work, without waits. */
  median_seconds: number | null;
  total_seconds: number;
  /** Of the runs whose agent reported any. */
  median_tokens: number | null;
  total_tokens: number;
}

export interface Insight {
  since: number | null;
  total: RunFigures;
  agents: (RunFigures & { agent: ActiveAi })[];
  skills: (RunFigures & {
    skill: string;
    /** The runs with no skill by the agents that used this one. Null for a script, which uses none. */
    without: RunFigures | null;
  })[];
  with_skill: RunFigures;
  without_skill: RunFigures;
}
