import type { Commit } from "@openmates/protocol";
import type { ProjectView } from "../replica/view.ts";

const BULK_CHANGES = 50;
const PAGE = 25;
/** Queued writes and wrong clocks give old times to new entries, so one old time does not end the search. */
const OLDER_IN_A_ROW = 50;

/** As an import or a change of many tasks makes them. */
export const isBulk = ({ changes }: Commit): boolean => changes.length > BULK_CHANGES;

/** The commits from `time` on, newest first. */
export async function* commitsBackTo(view: ProjectView, time: number): AsyncGenerator<[number, Commit]> {
  let older = 0;
  for (let upTo = (await view.head()).seq, from = upTo; upTo > 0; upTo = from) {
    // A page ends at a large commit, so that none is read in vain.
    const first = Math.max(0, upTo - PAGE);
    const [large] = (await view.log.largeEntries(first, upTo)).at(-1) ?? [];
    from = large === undefined ? first : large - 1;
    for await (const page of view.changesSince(from, upTo)) {
      for (const [seq, commit] of page.toReversed()) {
        // A large commit is never a queued one, and is costly to read.
        older = commit.time >= time ? 0 : older + (isBulk(commit) ? OLDER_IN_A_ROW / 2 : 1);
        if (older >= OLDER_IN_A_ROW) return;
        if (older === 0) yield [seq, commit];
      }
    }
  }
}
