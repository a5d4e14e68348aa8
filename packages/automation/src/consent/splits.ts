import type { Author, ProjectView } from "@openmates/sdk";
import { readSplit, type StoredSplit } from "../records/split.ts";
import { signer } from "../trust/authors.ts";

/**
 * Extends a test of authors to what a split wrote. That counts if its signer does, and each text that it came from was
 * approved or has authors who count. Such an author's `thread` names the split's record.
 */
export async function trustingSplits(
  view: ProjectView,
  authors: Author[],
  isTrusted: (author: Author) => boolean,
  isApproved: (hash: string) => boolean,
): Promise<(author: Author) => boolean> {
  const sound = new Map<string | null, StoredSplit | undefined>();
  const counts = (author: Author): boolean =>
    isTrusted(author) ||
    (author.origin === "split" &&
      sound.get(author.thread)?.account === author.account &&
      isTrusted({ ...author, origin: null }));

  async function judge({ origin, thread, ...author }: Author): Promise<void> {
    if (origin !== "split" || !thread || sound.has(thread) || !isTrusted({ ...author, thread, origin: null })) return;
    // Set first, so that a record which names itself ends the search.
    sound.set(thread, undefined);
    const split = await readSplit(view, thread);
    if (!split || !isTrusted(signer(split.account, split.device))) return;
    for (const source of split.sources) {
      if (isApproved(source.hash)) continue;
      for (const earlier of source.authors) await judge(earlier);
      if (source.authors.length === 0 || !source.authors.every(counts)) return;
    }
    sound.set(thread, split);
  }

  for (const author of authors) await judge(author);
  return counts;
}
