import type { Caller, Notice, Progress } from "@openmates/sdk";

/** Where a client finds its identity, and how it reports. */
export interface ClientOptions {
  /** Holds the identity and all data. By default `OPENMATES_STATE_DIR`, else in the platform's data folder. */
  stateDir?: string;
  /** The project for calls that name none. By default `OPENMATES_PROJECT`, else the folder's, else the default one. */
  project?: string;
  /** The folder whose project link applies. By default the process's own. */
  cwd?: string;
  /** Stands in for `process.env`, whole. */
  env?: Record<string, string | undefined>;
  /** The agent on whose behalf calls are made. By default the Codex or Claude Code thread that `env` names. */
  caller?: Caller;
  /** Hears what the user should know of a call that went through, such as that the relay was out of reach. */
  onNotice?(notice: Notice): void;
  /** Hears how far a long call has come. */
  onProgress?(progress: Progress): void;
  /** The clock, in milliseconds since 1970. */
  now?(): number;
}

/** The program's only argument when it is started to finish the syncs that commands have left. */
export const FINISH_SYNCS = "--finish-syncs";
