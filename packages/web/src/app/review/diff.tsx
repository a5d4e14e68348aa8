import { type DiffLine, isLine, linesOf, partsOf, pathOf } from "@openmates/automation/diff";
import type { Review } from "@openmates/automation/types";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted, unhidden } from "../ui/format.ts";
import { Button, Callout } from "../ui/parts.tsx";
import { CommentCard, CommentForm, type Commenting } from "./comments.tsx";

const FIRST_LINES = 400;
const FIRST_FILES = 20;

/** Up and Down move between a file's lines, so that the Tab key needs only one stop for them all. */
function moveFocus(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const button = event.currentTarget as HTMLElement;
  const all = [...(button.closest(".diff")?.querySelectorAll<HTMLElement>(".add-comment") ?? [])];
  all[all.indexOf(button) + step]?.focus();
  event.preventDefault();
}

interface LineProps {
  path: string;
  line: DiffLine;
  isFirst: boolean;
  commenting?: Commenting;
}

function Line({ path, line, isFirst, commenting }: LineProps): JSX.Element {
  const { kind, text, before, after } = line;
  const [writing, setWriting] = useState(false);
  const place = { path, line: after ?? before ?? 0, removed: kind === "removed" };
  const label = `Comment on ${place.removed ? "removed " : ""}line ${place.line} of ${unhidden(path)}`;
  const comments = commenting?.comments.filter((comment) => isLine(line, comment)) ?? [];
  return (
    <>
      <div class={`line ${kind}`}>
        <span>{before}</span>
        <span>{after}</span>
        <code>{unhidden(text)}</code>
        {commenting?.open && kind !== "hunk" && (
          <button
            type="button"
            class="add-comment"
            aria-label={label}
            tabIndex={isFirst ? 0 : -1}
            onKeyDown={moveFocus}
            onClick={() => setWriting(true)}
          />
        )}
      </div>
      {commenting && (writing || comments.length > 0) && (
        <div class="line-comments stack">
          {comments.map((comment) => (
            <CommentCard key={comment.entry_id} comment={comment} commenting={commenting} />
          ))}
          {writing && <CommentForm place={place} commenting={commenting} close={() => setWriting(false)} />}
        </div>
      )}
    </>
  );
}

function File({ part, commenting }: { part: string; commenting?: Commenting }): JSX.Element {
  const [asked, setAsked] = useState(FIRST_LINES);
  const [path, lines] = useMemo(() => [pathOf(part), linesOf(part)] as const, [part]);
  const count = (kind: DiffLine["kind"]): number => lines.filter((line) => line.kind === kind).length;
  const comments = commenting?.comments.filter((comment) => comment.path === path) ?? [];
  const own = commenting && { ...commenting, comments };
  const most = Math.max(asked, lines.findLastIndex((line) => comments.some((comment) => isLine(line, comment))) + 1);
  const first = lines.find(({ kind }) => kind !== "hunk");
  return (
    <details class="diff" open>
      <summary>
        <span class="mono">{unhidden(path)}</span> <ins>+{count("added")}</ins> <del>−{count("removed")}</del>
      </summary>
      {lines.slice(0, most).map((line) => (
        <Line path={path} line={line} isFirst={line === first} commenting={own} />
      ))}
      {lines.length > most && (
        <Button class="small" onClick={() => setAsked(most * 5)}>
          {counted(lines.length - most, "more line")}
        </Button>
      )}
    </details>
  );
}

/** With `commenting`, it shows the comments on its lines and takes new ones. None is hidden behind a "more" button. */
export function Diff(props: { diff: NonNullable<Review["diff"]>; commenting?: Commenting }): JSX.Element {
  const { diff, commenting } = props;
  const [asked, setAsked] = useState(FIRST_FILES);
  const parts = useMemo(() => partsOf(diff.text ?? ""), [diff.text]);
  const commented = new Set(commenting?.comments.map(({ path }) => path));
  const most = Math.max(asked, parts.findLastIndex((part) => commented.has(pathOf(part))) + 1);
  return (
    <>
      {!diff.complete && (
        <Callout tone="warn">This diff is too large to show whole. Read the rest on the branch.</Callout>
      )}
      {parts.slice(0, most).map((part) => (
        <File key={pathOf(part)} part={part} commenting={commenting} />
      ))}
      {parts.length > most && (
        <Button onClick={() => setAsked(most * 3)}>{counted(parts.length - most, "more file")}</Button>
      )}
    </>
  );
}
