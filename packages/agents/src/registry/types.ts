import type { RunnableAi } from "@openmates/sdk";

/** An agent that a runner can start, as it stands on this computer and in this project. */
export interface AgentInfo {
  agent: RunnableAi;
  name: string;
  ready: boolean;
  /** Why it is not ready, with the next step. */
  problem: string | null;
  /**
   * What holds it in: its own sandbox, one that guards files but leaves the network open, only its permission prompts,
   * nothing, or being on another's machine.
   */
  confinement: "sandbox" | "files" | "prompts" | "none" | "cloud";
  command: string[] | null;
  /** The secret variables that a configured program is given. */
  env: string[];
  /** What a configured program may write besides its worktree. */
  writable: string[];
  url: string | null;
  /** False for Cursor Cloud until an owner of the project turns it on. */
  enabled: boolean;
}
