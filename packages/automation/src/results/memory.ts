/** What every agent is told about a project. */
export interface Memory {
  /** The text, in Markdown. */
  text: string;
  /** 0 until it is first written. */
  version: number;
  /** When it was last written. */
  updated_at: number | null;
  /** Everyone who has edited it since it was last approved on this computer. */
  authors: string[];
  /** Pass it to `memory.approve`. */
  hash: string | null;
  /** Whether this text waits for `memory.approve` before it reaches this computer's agents and files. */
  needs_approval: boolean;
  /** What they get until then. Null if nothing waits. */
  approved_text: string | null;
}

/** The result of merging the memory with a folder's files. */
export interface MemorySync extends MemoryResult {
  /** The files whose edits were taken in. */
  read: string[];
  /** The files that were rewritten. */
  written: string[];
  /** Files in which a line had also changed elsewhere. The file's stands, and the other is in the version before. */
  conflicts: string[];
}

/** The memory, after the call. */
export interface MemoryResult {
  /** The memory. */
  memory: Memory;
}
