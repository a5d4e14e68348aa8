import type { Review } from "@openmates/automation/types";
import { GitMerge } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { canWrite } from "../data/projects.ts";
import { act, useQuery } from "../data/query.ts";
import { counted } from "../ui/format.ts";
import { Message } from "../ui/message.tsx";
import { Callout, Problem, Section } from "../ui/parts.tsx";
import { Diff, useFileCount } from "./diff.tsx";
import { reject, shortCommit } from "./verdict.tsx";

/** Where the work stands in the queue, or why it did not or would not land. */
export function LandingState({ review }: { review: Review }): JSX.Element {
  const { task, queue, merge, conflicts, merge_output, publication } = review;
  const isOpen = task.status === "awaiting_approval";
  const offer = (label: string, run: () => unknown) => isOpen && canWrite.value && { label, run };
  const sendBack = offer("Send back", () => reject(task));
  const hasFailed = merge?.state === "failed";
  const output = queue?.output ?? merge_output;
  return (
    <>
      {queue?.state === "paused" ? (
        <Callout tone="bad" action={offer("Check again", () => act("tasks.queue", { retry: true }))}>
          <Message text={queue.reason} />
        </Callout>
      ) : (
        queue && (
          <Callout tone="note" icon={GitMerge}>
            <Message text={`Approved, and number ${queue.position} in the queue. ${queue.reason}`} next={queue.next} />
          </Callout>
        )
      )}
      {hasFailed && (
        <Callout tone="bad" action={sendBack}>
          <Message text={`The merge failed. ${merge.error ?? ""}`} />
          {isOpen && " Approve it again, or send it back."}
        </Callout>
      )}
      {output && (
        <details class="diff" open>
          <summary>What it printed</summary>
          <pre>{output}</pre>
        </details>
      )}
      {isOpen && !hasFailed && conflicts.length > 0 && (
        <Callout tone="warn" action={sendBack}>
          It no longer merges cleanly into {publication?.base}. It conflicts in{" "}
          <span class="mono">{conflicts.join(", ")}</span>. Sending it back brings the base in.
        </Callout>
      )}
    </>
  );
}

/** Give it the commit as its key: the text is fetched once. */
export function SinceApproval({
  review: { task, commit, since_approval: since },
}: {
  review: Review;
}): JSX.Element | null {
  const fetched = useRef<Review["since_approval"]>(null);
  const { data, error } = useQuery(
    "tasks.review",
    since && !fetched.current ? { id: task.task_id, sinceApproval: true } : null,
  );
  if (data?.commit === commit) fetched.current = data.since_approval;
  const count = useFileCount((fetched.current ?? since)?.diff ?? null);
  if (!since) return null;
  const { diff } = fetched.current ?? since;
  return (
    <Section title={`Since ${shortCommit(since.commit)} was approved`} count={counted(count, "file")}>
      <Problem error={error} />
      {diff.files.length > 0 ? <Diff diff={diff} /> : <p class="muted">The work is the same, on a newer base.</p>}
    </Section>
  );
}
