export interface Memory {
  text: string;
  /** 0 until it is first written. */
  version: number;
  updated_at: number | null;
  /** All who had a hand in it since it was last approved on this computer. */
  authors: string[];
  hash: string | null;
  /** Whether this text waits for `memory approve` before it reaches this computer's agents and files. */
  needs_approval: boolean;
  /** What they get until then. Null if nothing waits. */
  approved_text: string | null;
}

export interface MemorySync {
  memory: Memory;
  /** The files whose edits were taken in, and those that were rewritten. */
  read: string[];
  written: string[];
  /** Files in which a line had also changed elsewhere. The file's stands, and the other is in the version before. */
  conflicts: string[];
}
