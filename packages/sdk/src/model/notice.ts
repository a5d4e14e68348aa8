import type { Advice } from "@openmates/protocol";

/** Something that the user should hear of, though the call went through. */
export interface Notice extends Advice {
  kind: "offline" | "queued" | "rejected" | "conflict" | "unreadable" | "info" | "warning";
  message: string;
}

export interface Progress {
  label: string;
  done: number;
  total: number;
}
