import type { Review } from "@openmates/automation/types";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted, unhidden } from "../ui/format.ts";
import { Button, Callout } from "../ui/parts.tsx";

const FIRST_LINES = 400;
const FIRST_FILES = 20;

interface Line {
  kind: "added" | "removed" | "same" | "hunk";
  text: string;
  before?: number;
  after?: number;
}

/** One file's part of a diff. What stands before the first hunk is kept, since a mode change has nothing else. */
function linesOf(part: string): Line[] {
  const lines: Line[] = [];
  let at: [before: number, after: number] | undefined;
  for (const text of part.replace(/\n$/, "").split("\n").slice(1)) {
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (hunk) at = [Number(hunk[1]), Number(hunk[2])];
    if (!at && /^(index|---|\+\+\+) /.test(text)) continue;
    if (hunk || !at || text.startsWith("\\")) lines.push({ kind: "hunk", text });
    else {
      const kind = text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "same";
      lines.push({
        kind,
        text,
        before: kind === "added" ? undefined : at[0]++,
        after: kind === "removed" ? undefined : at[1]++,
      });
    }
  }
  return lines;
}

function pathOf(part: string): string {
  const names = part.slice("diff --git ".length, part.indexOf("\n"));
  return /^a\/(.*) b\/\1$/.exec(names)?.[1] ?? names;
}

function File({ part }: { part: string }): JSX.Element {
  const [most, setMost] = useState(FIRST_LINES);
  const lines = useMemo(() => linesOf(part), [part]);
  const count = (kind: Line["kind"]): number => lines.filter((line) => line.kind === kind).length;
  return (
    <details class="diff" open>
      <summary>
        <span class="mono">{unhidden(pathOf(part))}</span> <ins>+{count("added")}</ins> <del>−{count("removed")}</del>
      </summary>
      {lines.slice(0, most).map(({ kind, text, before, after }) => (
        <div class={`line ${kind}`}>
          <span>{before}</span>
          <span>{after}</span>
          <code>{unhidden(text)}</code>
        </div>
      ))}
      {lines.length > most && (
        <Button class="small" onClick={() => setMost(most * 5)}>
          {counted(lines.length - most, "more line")}
        </Button>
      )}
    </details>
  );
}

export function Diff({ diff }: { diff: NonNullable<Review["diff"]> }): JSX.Element {
  const [most, setMost] = useState(FIRST_FILES);
  const parts = useMemo(() => diff.text?.split(/(?<=\n)(?=diff --git )/).filter(Boolean) ?? [], [diff.text]);
  return (
    <>
      {!diff.complete && (
        <Callout tone="warn">This diff is too large to show whole. Read the rest on the branch.</Callout>
      )}
      {parts.slice(0, most).map((part) => (
        <File key={pathOf(part)} part={part} />
      ))}
      {parts.length > most && (
        <Button onClick={() => setMost(most * 3)}>{counted(parts.length - most, "more file")}</Button>
      )}
    </>
  );
}
