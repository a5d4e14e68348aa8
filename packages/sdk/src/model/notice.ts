import type { Advice } from "@openmates/protocol";

/** Something that the user should hear of, though the call went through. */
export interface Notice extends Advice {
  /** What it is about. */
  kind: "offline" | "queued" | "rejected" | "conflict" | "unreadable" | "info" | "warning";
  /** The news, for people. */
  message: string;
}

/** How far a long piece of work has got. */
export interface Progress {
  /** What is being done. */
  label: string;
  /** How much of it is done, in the same unit as `total`. */
  done: number;
  /** How much there is. */
  total: number;
}
