import type { GrantedAi, NextStep, RunnableAi } from "@openmates/sdk";

/** An agent that a runner can start, as it stands on this computer and in this project. */
export interface AgentInfo {
  /** Its id. */
  agent: RunnableAi;
  /** Its name for people. */
  name: string;
  /** Whether a runner on this computer could start it now. */
  ready: boolean;
  /** Why it is not ready. */
  problem: string | null;
  /** What would make it ready, where an operation can. */
  next?: NextStep;
  /**
   * What confines it: its own `sandbox`, one that guards `files` but leaves the network open, only its permission
   * `prompts`, `none`, or a machine in the `cloud`.
   */
  confinement: "sandbox" | "files" | "prompts" | "none" | "cloud";
  /** Its program and arguments. Null if it has none here. */
  command: string[] | null;
  /** The secret variables that a configured program is given. */
  env: string[];
  /** What a configured program may write besides its worktree. */
  writable: string[];
  /** The address of Cursor Cloud's API. Null for other agents. */
  url: string | null;
  /** False for Cursor Cloud until an owner of the project turns it on. */
  enabled: boolean;
}

/** The agents that a runner can start. */
export interface AgentList {
  /** Every agent, whether it is ready or not. */
  agents: AgentInfo[];
  /** Those that you may assign tasks to, because you have created a task from one of their threads. */
  assignable: GrantedAi[];
}

/** The answer to a change of an agent's settings. */
export interface AgentResult {
  /** The agent as it now stands. */
  agent: AgentInfo;
}
