// The stored diff has a renamed file as a deletion and an addition, each with all its lines. They are paired here, from
// those lines alone, so what is shown says no less about the commit than they do.
import { type DiffLine, linesOf, pathOf } from "@openmates/automation/diff";
import { diffArrays } from "diff";

/** A file of a diff, as it is shown. */
export interface ShownFile {
  path: string;
  /** Its name before a rename. Comments on removed lines go by this. */
  from?: string;
  /** With `whole`, a renamed file has its unchanged lines too. */
  lines(whole: boolean): DiffLine[];
}

interface Side {
  path: string;
  mode: string;
  blob: string;
  isBinary: boolean;
  /** Each with its line break, if it has one. */
  content: string[];
}

const CONTEXT_LINES = 3;
/** Comparing costs the square of this, and two files that differ by more are shown apart. */
const MOST_EDITS = 1000;
/** A line that many files have is matched with only so many, or the pairs would grow as the square of the files. */
const MOST_HOLDERS = 50;

const remark = (text: string): DiffLine => ({ kind: "hunk", text });

function sideOf(part: string, change: "new" | "deleted"): Side | undefined {
  const [, kind, mode = "", ...blobs] = /^[^\n]*\n(new|deleted) file mode (\d+)\nindex (\w+)\.\.(\w+)/.exec(part) ?? [];
  // Links and submodules are never paired.
  if (kind !== change || !mode.startsWith("100")) return undefined;
  const lines = linesOf(part);
  const content = lines.flatMap(({ kind, text }, index) =>
    kind === "hunk" ? [] : text.slice(1) + (lines[index + 1]?.text.startsWith("\\") ? "" : "\n"),
  );
  const isBinary = content.length === 0 && part.includes("\nBinary files ");
  return { path: pathOf(part), mode, blob: blobs[Number(change === "new")] as string, isBinary, content };
}

function compare(old: Side, now: Side): DiffLine[] | undefined {
  let [before, after] = [1, 1];
  return diffArrays(old.content, now.content, { maxEditLength: MOST_EDITS })?.flatMap(({ added, removed, value }) =>
    value.flatMap((text) => {
      const [kind, sign] = added
        ? (["added", "+"] as const)
        : removed
          ? (["removed", "-"] as const)
          : (["same", " "] as const);
      const numbers = { before: added ? undefined : before++, after: removed ? undefined : after++ };
      const line = { kind, text: sign + text.replace(/\n$/, ""), ...numbers };
      return text.endsWith("\n") ? line : [line, remark("\\ No newline at end of file")];
    }),
  );
}

function nearChanges(lines: DiffLine[]): DiffLine[] {
  const isNear = lines.map((_, index) =>
    lines
      .slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1)
      .some(({ kind }) => kind === "added" || kind === "removed"),
  );
  if (!isNear.includes(true)) return [];
  return lines.flatMap((line, index) => (isNear[index] ? line : isNear[index - 1] === false ? [] : remark("…")));
}

function renamed(old: Side, now: Side): ShownFile | undefined {
  const all = compare(old, now);
  if (!all) return undefined;
  const isSame = all.every(({ kind }) => kind === "same" || kind === "hunk");
  // Bytes that are not text can differ and read the same.
  if (isSame && old.blob !== now.blob) return undefined;
  const remarks = [
    ...(old.mode === now.mode ? [] : [`old mode ${old.mode}`, `new mode ${now.mode}`]),
    ...(now.isBinary ? ["It is a binary file."] : isSame ? ["Its text is unchanged."] : []),
  ].map(remark);
  return { path: now.path, from: old.path, lines: (whole) => [...remarks, ...(whole ? all : nearChanges(all))] };
}

/** What files are matched by. One with no lines has only its id. */
const marksOf = ({ content, isBinary, blob }: Side): Set<string> =>
  new Set(isBinary ? [`\0${blob}`] : content.filter((line) => line.trim()));

/** Pairs of a deleted and a new file that share at least half their lines, the most alike first. */
function alike(deleted: Side[], added: Side[]): [old: Side, now: Side][] {
  const holders = new Map<string, { old: Side; size: number }[]>();
  for (const old of deleted) {
    const marks = marksOf(old);
    const holder = { old, size: marks.size };
    for (const mark of marks) {
      const others = holders.get(mark) ?? [];
      if (others.length < MOST_HOLDERS) holders.set(mark, [...others, holder]);
    }
  }
  const pairs = added.flatMap((now) => {
    const marks = marksOf(now);
    const shared = new Map<{ old: Side; size: number }, number>();
    for (const mark of marks) for (const one of holders.get(mark) ?? []) shared.set(one, (shared.get(one) ?? 0) + 1);
    return [...shared].map(([{ old, size }, count]) => ({ old, now, score: count / Math.max(size, marks.size) }));
  });
  return pairs
    .filter(({ score }) => score >= 0.5)
    .sort((a, b) => b.score - a.score)
    .map(({ old, now }) => [old, now]);
}

/** @param complete - False for a diff that was cut short, in which a file may lack lines, so none is paired. */
export function shownFiles(parts: string[], complete: boolean): ShownFile[] {
  const sides = (change: "new" | "deleted"): Side[] => parts.flatMap((part) => sideOf(part, change) ?? []);
  const deleted = complete ? sides("deleted") : [];
  const files = parts.map((part): ShownFile => ({ path: pathOf(part), lines: () => linesOf(part) }));
  // A file that became a link has two parts, which stay as they are.
  const tried = new Set(files.filter(({ path }, index) => files[index - 1]?.path === path).map(({ path }) => path));
  const renames = new Map<string, ShownFile[]>();
  for (const [old, now] of deleted.length > 0 ? alike(deleted, sides("new")) : []) {
    if (tried.has(old.path) || tried.has(now.path)) continue;
    tried.add(old.path).add(now.path);
    const file = renamed(old, now);
    if (file) renames.set(old.path, []).set(now.path, [file]);
  }
  return files.flatMap((file) => renames.get(file.path) ?? file);
}
