import type { Change } from "../changes.ts";
import type { Commit } from "../commit.ts";
import { fail } from "../errors.ts";
import type { LogRow, MemberRow, Position, RowKey } from "../rows.ts";
import type { Role, Status } from "../vocabulary.ts";

/** What a rule sees of one change. Rows are replaced, never altered, so a refusal leaves no trace. */
export interface Judging {
  commit: Commit;
  at: Position;
  log: LogRow;
  author: MemberRow;
  get<Value>(key: RowKey<Value>): Value | undefined;
  set<Value>(key: RowKey<Value>, value: NoInfer<Value>): void;
  appendLifecycle(task: string, from: Status | null, to: Status): void;
}

export interface Rule<Of extends Change> {
  /** Who may make this change at all. */
  roles: readonly Role[];
  /** True for a change that is open to every role all the same. */
  anyRole?(change: Of, judging: Judging): boolean;
  /** The first version of the rules that allows this change, if that is not 1. A new field can need one too. */
  since?(change: Of): number;
  /** Whether it carries sealed content, which needs an epoch that no removed device holds. */
  content?: true;
  /** The rows that `apply` reads, beside the log's and the author's own. */
  reads(change: Of): string[];
  apply(change: Of, judging: Judging): void;
}

export const OWNERS = ["owner"] as const;
export const WRITERS = ["owner", "member", "agent"] as const;

export function requireBase(base: number, version: number, name: string): void {
  if (base !== version)
    fail("VERSION_CONFLICT", `${name} is at version ${version}, not ${base}. Read it again and retry.`);
}
