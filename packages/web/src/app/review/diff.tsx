import { type DiffLine, isLine, partsOf } from "@openmates/automation/diff";
import type { LineComment, Review } from "@openmates/automation/types";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted, unhidden } from "../ui/format.ts";
import { Button, Callout } from "../ui/parts.tsx";
import { CommentCard, CommentForm, type Commenting } from "./comments.tsx";
import { type ShownFile, shownFiles } from "./renames.ts";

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
  /** With the comments on this line alone. */
  commenting?: Commenting;
}

function Line({ path, line, isFirst, commenting }: LineProps): JSX.Element {
  const { kind, text, before, after } = line;
  const [writing, setWriting] = useState(false);
  const place = { path, line: after ?? before ?? 0, removed: kind === "removed" };
  const label = `Comment on ${place.removed ? "removed " : ""}line ${place.line} of ${unhidden(path)}`;
  const comments = commenting?.comments ?? [];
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

function File({ file, commenting }: { file: ShownFile; commenting?: Commenting }): JSX.Element {
  const { path, from } = file;
  const [asked, setAsked] = useState(FIRST_LINES);
  const [whole, setWhole] = useState(false);
  const comments = commenting?.comments.filter((comment) => comment.path === path || comment.path === from) ?? [];
  const [changes, all] = useMemo(() => [file.lines(false), from ? file.lines(true) : []], [file]);
  // A comment can be on a line of the old file that the new one has too.
  const isOn = (line: DiffLine, comment: LineComment): boolean =>
    comment.path === from ? line.before === comment.line : isLine(line, comment);
  const isShown = (comment: LineComment): boolean => changes.some((line) => isOn(line, comment));
  const lines = from && (whole || !comments.every(isShown)) ? all : changes;
  const count = (kind: DiffLine["kind"]): number => lines.filter((line) => line.kind === kind).length;
  const on = (line: DiffLine): LineComment[] => comments.filter((comment) => isOn(line, comment));
  const most = Math.max(asked, lines.findLastIndex((line) => on(line).length > 0) + 1);
  const first = lines.find(({ kind }) => kind !== "hunk");
  return (
    <details class="diff" open>
      <summary>
        <span class="mono">{unhidden(from ? `${from} → ${path}` : path)}</span> <ins>+{count("added")}</ins>{" "}
        <del>−{count("removed")}</del>
      </summary>
      {lines.slice(0, most).map((line, index) => (
        <Line
          key={`${line.before} ${line.after} ${line.kind === "hunk" && index}`}
          path={(line.kind === "removed" && from) || path}
          line={line}
          isFirst={line === first}
          commenting={commenting && { ...commenting, comments: on(line) }}
        />
      ))}
      {lines.length > most && (
        <Button class="small" onClick={() => setAsked(most * 5)}>
          {counted(lines.length - most, "more line")}
        </Button>
      )}
      {lines === changes && all.some((line) => line.kind === "same" && !changes.includes(line)) && (
        <Button class="small" onClick={() => setWhole(true)}>
          Show the whole file
        </Button>
      )}
    </details>
  );
}

function useFiles(diff: Review["diff"]): ShownFile[] {
  return useMemo(() => shownFiles(partsOf(diff?.text ?? ""), !!diff?.complete), [diff?.text, diff?.complete]);
}

/** A renamed file counts once. */
export function useFileCount(diff: Review["diff"]): number {
  return (diff?.files.length ?? 0) - useFiles(diff).filter(({ from }) => from).length;
}

/** With `commenting`, it shows the comments on its lines and takes new ones. None is hidden behind a "more" button. */
export function Diff(props: { diff: NonNullable<Review["diff"]>; commenting?: Commenting }): JSX.Element {
  const { diff, commenting } = props;
  const [asked, setAsked] = useState(FIRST_FILES);
  const files = useFiles(diff);
  const commented = new Set(commenting?.comments.map(({ path }) => path));
  const most = Math.max(
    asked,
    files.findLastIndex(({ path, from = path }) => commented.has(path) || commented.has(from)) + 1,
  );
  return (
    <>
      {!diff.complete && (
        <Callout tone="warn">This diff is too large to show whole. Read the rest on the branch.</Callout>
      )}
      {files.slice(0, most).map((file) => (
        <File key={file.path} file={file} commenting={commenting} />
      ))}
      {files.length > most && (
        <Button onClick={() => setAsked(most * 3)}>{counted(files.length - most, "more file")}</Button>
      )}
    </>
  );
}
