// Reads the diff of submitted work, which git made without looking for renames.

/** One line of a diff, with its numbers in the old file and in the new. A `hunk` is a remark of git's own. */
export interface DiffLine {
  kind: "added" | "removed" | "same" | "hunk";
  text: string;
  before?: number;
  after?: number;
}

const ESCAPES: Record<string, string> = { a: "\x07", b: "\b", t: "\t", n: "\n", v: "\v", f: "\f", r: "\r" };

/** Git quotes an unusual name as C does, with bytes in octal. See core.quotePath in git-config(1). */
function unquoted(name: string): string {
  if (!name.startsWith('"')) return name;
  return name.slice(1, -1).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal: string | undefined, letter: string) => {
    const bytes = octal?.match(/\d+/g)?.map((digits) => Number.parseInt(digits, 8));
    return bytes ? new TextDecoder().decode(Uint8Array.from(bytes)) : (ESCAPES[letter] ?? letter);
  });
}

/** Each file's part. A file that became a link has two. */
export const partsOf = (diff: string): string[] => diff.split(/(?<=\n)(?=diff --git )/).filter(Boolean);

/** A name may hold spaces, but the header has the same one twice. */
export function pathOf(part: string): string {
  const names = part.slice("diff --git ".length, part.indexOf("\n"));
  const middle = Math.floor(names.length / 2);
  const [before, after] = [unquoted(names.slice(0, middle)), unquoted(names.slice(middle + 1))];
  return before === after ? after : after.slice("b/".length);
}

/** What stands before the first hunk is kept, since a mode change has nothing else. */
export function linesOf(part: string): DiffLine[] {
  const lines: DiffLine[] = [];
  let at: [before: number, after: number] | undefined;
  for (const text of part.replace(/\n$/, "").split("\n").slice(1)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) at = [Number(hunk[1]), Number(hunk[2])];
    if (!at && /^(index|---|\+\+\+) /.test(text)) continue;
    if (!at && text.startsWith("Binary files ")) lines.push({ kind: "hunk", text: "It is a binary file." });
    else if (hunk || !at || text.startsWith("\\")) lines.push({ kind: "hunk", text });
    else {
      const kind = text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "same";
      const [before, after] = [kind === "added" ? undefined : at[0]++, kind === "removed" ? undefined : at[1]++];
      lines.push({ kind, text, before, after });
    }
  }
  return lines;
}

/** Whether this is the line that a comment is on. A removed line goes by its number in the old file. */
export function isLine({ kind, before, after }: DiffLine, place: { line: number; removed: boolean }): boolean {
  return place.removed ? kind === "removed" && before === place.line : after === place.line;
}
