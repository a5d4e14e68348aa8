import { hashBytes } from "@openmates/crypto";
import { belongsTo, type Commit, type Head } from "./commit.ts";
import type { Entry } from "./entry.ts";
import { fail } from "./errors.ts";
import { partSlots } from "./parts.ts";
import type { Rows } from "./rows.ts";
import { judge, type Verdict } from "./rules/judge.ts";

/** Each change's share of a commit's parts. Throws unless every part that is present has the hash that was signed. */
export function partsByChange(commit: Commit, parts: Entry["parts"]): Entry["parts"][] {
  let used = 0;
  const shares = commit.changes.map((change) =>
    partSlots(change).map(({ hash }) => {
      const part = parts[used++];
      if (part === undefined || (part && (part.length === 0 || hashBytes(part) !== hash))) {
        fail("INVALID_COMMIT", "A sealed part is not the one that was signed.");
      }
      return part;
    }),
  );
  if (used !== parts.length) fail("INVALID_COMMIT", "There are sealed parts that nobody signed.");
  return shares;
}

export interface Candidate {
  project: string;
  commit: Commit;
  bytes: Uint8Array;
  /** The log's newest entry, which this one would follow. */
  head: Head;
  /** The log's own hash at `commit.seen.seq`, if it has one. */
  seenHash: string | undefined;
  rows: Rows;
}

/** Judges a commit as the next entry of a log. The caller checks the signature and the parts. */
export function admit({ project, commit, bytes, head, seenHash, rows }: Candidate): Verdict {
  if (!belongsTo(project, head.seq + 1, commit, bytes)) fail("INVALID_COMMIT", "The commit is for another project.");
  if (commit.seen.seq > head.seq || commit.seen.hash !== seenHash) {
    fail("UNKNOWN_HEAD", "The commit builds on a history that is not this log's.");
  }
  return judge(commit, head.seq + 1, rows);
}
