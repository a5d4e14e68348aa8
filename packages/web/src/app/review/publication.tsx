import type { Review } from "@openmates/automation/types";
import { FilePlus, GitPullRequest } from "lucide-preact";
import type { JSX } from "preact";
import { canInclude, LEFT_OUT_REASONS } from "../../shared/left-out.ts";
import { publicationText, publishOffer } from "../../shared/wording.ts";
import { act } from "../data/query.ts";
import { confirm } from "../ui/dialog.tsx";
import { unhidden } from "../ui/format.ts";
import { Button, Section } from "../ui/parts.tsx";
import { nameOf } from "../ui/vocabulary.ts";

const sentence = (clause: string): string => `${clause.charAt(0).toUpperCase()}${clause.slice(1)}.`;

type Publication = NonNullable<Review["publication"]>;

interface Props {
  review: Review;
  /** Whether this person can act on the work that is shown. */
  open: boolean;
}

/** The task's text as it leaves the encryption. */
export function CommitText({ publication }: { publication: Publication }): JSX.Element {
  const { title, body } = publication;
  return (
    <div class="stack">
      <p class="muted">{publicationText(publication)}</p>
      <pre>{unhidden(`${title}\n\n${body}`)}</pre>
    </div>
  );
}

export function PublicationSection({ review, open }: Props): JSX.Element | null {
  const { task, commit, publication, request, merge } = review;
  if (!publication || !commit) return null;
  async function publish(publication: Publication): Promise<void> {
    const title = `Publish ${nameOf(task)} before it is approved?`;
    if (await confirm({ title, fields: <CommitText publication={publication} />, action: "Publish" }))
      await act("tasks.publish", { id: task.task_id, commit: commit ?? undefined });
  }
  const offer = open && merge?.state !== "pending" && publishOffer(review);
  const isAsked = request?.state === "pending";
  const button = offer && (
    <Button class="small" icon={GitPullRequest} disabled={isAsked} onClick={() => publish(publication)}>
      {offer}
    </Button>
  );
  return (
    <Section title="Commit message" actions={button}>
      <CommitText publication={publication} />
    </Section>
  );
}

export function LeftOut({ review: { task, commit, left_out, request }, open }: Props): JSX.Element | null {
  async function include(path: string): Promise<void> {
    const text = "Every member of the project can then read it in the diff. It is pushed with the rest of the work.";
    if (await confirm({ title: `Include ${unhidden(path)}?`, text, action: "Include it" }))
      await act("tasks.include", { id: task.task_id, file: [path], commit: commit ?? undefined });
  }
  return left_out.length === 0 ? null : (
    <Section title="Left out" count={left_out.length}>
      {left_out.map(({ path, reason, changed }) => (
        <div key={reason + path} class="row wrap">
          <span class="mono">{unhidden(path)}</span>
          <span class="muted grow">
            {sentence(LEFT_OUT_REASONS[reason])} {changed && "The run changed it."}
          </span>
          {open && canInclude({ reason }) && (
            <Button class="small" icon={FilePlus} disabled={request?.state === "pending"} onClick={() => include(path)}>
              Include
            </Button>
          )}
        </div>
      ))}
    </Section>
  );
}
