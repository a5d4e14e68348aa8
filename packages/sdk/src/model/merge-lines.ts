import { diffArrays } from "diff";

export interface MergedText {
  text: string;
  collided: boolean;
}

/** Replaces the original's lines from `start` up to `end`. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** Comparing costs the square of this. Texts that differ by more count as rewritten between their common ends. */
const MOST_EDITS = 2000;

const linesOf = (text: string): string[] => (text === "" ? [] : text.split("\n"));
/** An editor that changes every line's ending has changed no line. */
const bare = (line: string): string => (line.endsWith("\r") ? line.slice(0, -1) : line);

/** @param edited - `after` with its line endings. */
function rewritten(before: string[], after: string[], edited: string[]): Hunk {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before[start] === after[start]) start++;
  let tail = 0;
  while (start + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { start, end: before.length - tail, lines: edited.slice(start, after.length - tail) };
}

function hunksOf(original: string[], edited: string[]): Hunk[] {
  const [before, after] = [original.map(bare), edited.map(bare)];
  const runs = diffArrays(before, after, { maxEditLength: MOST_EDITS });
  const hunks = runs ? [] : [rewritten(before, after, edited)];
  let [from, to] = [0, 0];
  for (const { added, removed, count } of runs ?? []) {
    const [start, lines] = [from, added ? edited.slice(to, to + count) : []];
    if (!added) from += count;
    if (!removed) to += count;
    if (!added && !removed) continue;
    const last = hunks.at(-1);
    if (last?.end === start) Object.assign(last, { end: from, lines: last.lines.concat(lines) });
    else hunks.push({ start, end: from, lines });
  }
  // Lines that were replaced one for one collide one by one.
  return hunks.flatMap((hunk) =>
    hunk.lines.length === hunk.end - hunk.start
      ? hunk.lines.map((line, n) => ({ start: hunk.start + n, end: hunk.start + n + 1, lines: [line] }))
      : hunk,
  );
}

function same(a: Hunk, b: Hunk): boolean {
  return a.start === b.start && a.end === b.end && a.lines.map(bare).join("\n") === b.lines.map(bare).join("\n");
}

/**
 * Merges by line. Changes to neighbouring lines both stay, and so do two insertions at one place.
 * Where both sides changed the same line, the edit being sent stands and `collided` is true.
 */
export function mergeLines(current: string, edit: { from: string; to: string }): MergedText {
  const original = linesOf(edit.from);
  const ours = hunksOf(original, linesOf(edit.to));
  let collided = false;
  let next = 0;
  const theirs = hunksOf(original, linesOf(current)).filter((hunk) => {
    while ((ours[next]?.end ?? hunk.start) < hunk.start) next++;
    for (let index = next; (ours[index]?.start ?? Number.POSITIVE_INFINITY) <= hunk.end; index++) {
      const own = ours[index] as Hunk;
      if (same(own, hunk)) return false;
      const bothReplace = own.start < own.end && hunk.start < hunk.end;
      if (bothReplace && own.start < hunk.end && hunk.start < own.end) {
        collided = true;
        return false;
      }
    }
    return true;
  });
  const merged: string[][] = [];
  let done = 0;
  for (const { start, end, lines } of [...theirs, ...ours].sort((a, b) => a.start - b.start || a.end - b.end)) {
    merged.push(original.slice(done, Math.max(done, start)), lines);
    done = Math.max(done, end);
  }
  return { text: [...merged, original.slice(done)].flat().join("\n"), collided };
}
