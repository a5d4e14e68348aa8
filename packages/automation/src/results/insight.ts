import type { ActiveAi } from "@openmates/sdk";

/** Of the runs that began and ended by themselves. Stopped ones say nothing of the agent, and are left out. */
export interface RunFigures {
  /** How many there were. */
  runs: number;
  /** How many of them succeeded. */
  succeeded: number;
  /** From 0 to 1. Null with no runs. */
  success_rate: number | null;
  /** Time at work, without waits. */
  median_seconds: number | null;
  /** The sum of their time at work. */
  total_seconds: number;
  /** Of the runs whose agent reported any. */
  median_tokens: number | null;
  /** The sum of their tokens. */
  total_tokens: number;
}

/** How runs have gone. */
export interface Insight {
  /** Only runs sent from this time on count. Null for all. */
  since: number | null;
  /** Of all runs. */
  total: RunFigures;
  /** For each agent, the most used first. */
  agents: (RunFigures & {
    /** The agent. */
    agent: ActiveAi;
  })[];
  /** For each skill, the most used first. */
  skills: (RunFigures & {
    /** The skill's name. */
    skill: string;
    /** The runs with no skill by the agents that used this one. Null for a script, which uses none. */
    without: RunFigures | null;
  })[];
  /** Of the runs that had a skill. */
  with_skill: RunFigures;
  /** Of the runs that had none. */
  without_skill: RunFigures;
}
