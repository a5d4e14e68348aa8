import type { LineComment, Review } from "@openmates/automation/types";
import { Trash2 } from "lucide-preact";
import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { placeText } from "../../shared/wording.ts";
import { bind, clearSent, draft } from "../data/drafts.ts";
import { act } from "../data/query.ts";
import { confirmLoss } from "../ui/dialog.tsx";
import { Submit, useSubmit } from "../ui/form.tsx";
import { ago, unhidden } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Button, IconButton, Section } from "../ui/parts.tsx";

/** The comments on a diff's lines, and what a new one needs. */
export interface Commenting {
  id: string;
  commit: string | null;
  comments: LineComment[];
  /** Whether this person can add one. */
  open: boolean;
}

export function commentingOn({ task, commit, line_comments }: Review, open: boolean): Commenting {
  return { id: task.task_id, commit, open, comments: line_comments.filter((comment) => comment.commit === commit) };
}

export function CommentCard({ comment, commenting }: { comment: LineComment; commenting: Commenting }): JSX.Element {
  const { author, created_at, message, is_mine, entry_id: entry } = comment;
  async function erase(): Promise<void> {
    if (await confirmLoss("Delete this comment?", "It is erased for everyone."))
      await act("tasks.activity.delete", { id: commenting.id, entry });
  }
  return (
    <article>
      <header class="row">
        <strong>{author}</strong>
        <span class="muted grow">{ago(created_at)}</span>
        {is_mine && commenting.open && <IconButton icon={Trash2} label="Delete this comment" onClick={erase} />}
      </header>
      <Markdown text={message} />
    </article>
  );
}

interface FormProps {
  place: Pick<LineComment, "path" | "line" | "removed">;
  commenting: Commenting;
  close(): void;
}

export function CommentForm({ place, commenting, close }: FormProps): JSX.Element {
  const field = useRef<HTMLTextAreaElement>(null);
  // The form stays on the work that it was opened on, so that what was typed is never put on another commit's line.
  const { id, commit, path, line, removed } = useRef({ ...commenting, ...place }).current;
  const typed = draft(`line ${commit} ${path}:${line} ${!!removed} ${id}`);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    field.current?.focus();
    return () => opener?.focus({ preventScroll: true });
  }, []);
  const [handlers, busy] = useSubmit(async () => {
    const input = { id, place: `${path}:${line}`, removed, commit: commit ?? undefined };
    const message = typed.value ?? "";
    if (!(await act("tasks.annotate", { ...input, message }))) return;
    clearSent(typed, message);
    close();
  });
  return (
    <form class="stack" {...handlers}>
      <textarea ref={field} aria-label="Your comment on this line" required {...bind(typed)} />
      <div class="row wrap">
        <span class="muted grow">The agent gets it when the work is sent back.</span>
        <Button class="small" onClick={close}>
          Cancel
        </Button>
        <Submit class="small primary" busy={busy} label="Add comment" />
      </div>
    </form>
  );
}

/** Comments whose commit has been replaced during this review, so that their lines may be elsewhere now. */
export function EarlierComments({ review, open }: { review: Review; open: boolean }): JSX.Element | null {
  const earlier = review.line_comments.filter(({ commit }) => commit !== review.commit);
  return earlier.length === 0 ? null : (
    <Section title="Comments on an earlier commit" count={earlier.length}>
      {earlier.map((comment) => (
        <div key={comment.entry_id} class="panel stack">
          <span class="mono">{unhidden(placeText(comment))}</span>
          <pre>{unhidden(comment.code)}</pre>
          <CommentCard comment={comment} commenting={commentingOn(review, open)} />
        </div>
      ))}
    </Section>
  );
}
