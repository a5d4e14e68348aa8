import type { ActiveAi } from "@openmates/protocol";

/** The agent on whose behalf a call is made. */
export interface Caller {
  /** Which agent it is. */
  ai: ActiveAi;
  /** The id of its thread. */
  thread?: string;
  /** Set where only an agent can be calling, as over MCP. Otherwise the process merely runs inside its thread. */
  certain?: boolean;
}

export interface Thread {
  id: string;
  title: string | null;
}
