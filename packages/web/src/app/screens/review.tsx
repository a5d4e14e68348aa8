import type { Review } from "@openmates/automation/types";
import { FileDiff, GitMerge, GitPullRequest, Undo2 } from "lucide-preact";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { missingWorkText, requestText } from "../../shared/wording.ts";
import { canWrite, pathTo } from "../data/projects.ts";
import { useQuery } from "../data/query.ts";
import { isNarrow, isTouch } from "../phone/screen.ts";
import { UntrustedHere } from "../project/browser-trust.tsx";
import { commentingOn, EarlierComments } from "../review/comments.tsx";
import { Diff, useFileCount } from "../review/diff.tsx";
import { LandingState, SinceApproval } from "../review/landing.tsx";
import { MovedBranch, Preview } from "../review/local-work.tsx";
import { LeftOut, PublicationSection } from "../review/publication.tsx";
import { Report } from "../review/report.tsx";
import { approveCommit, reject, shortCommit } from "../review/verdict.tsx";
import { Activity } from "../task/activity.tsx";
import { useMarkAsRead } from "../task/attention.tsx";
import { counted, unhidden } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { StatusIcon } from "../ui/marks.tsx";
import { Message } from "../ui/message.tsx";
import { Button, Callout, Empty, Note, OutLink, Page, Problem, Scroller, Section } from "../ui/parts.tsx";
import { useUnread } from "../ui/unread.ts";
import { nameOf, STATUS_NAMES } from "../ui/vocabulary.ts";

function Summary({ review }: { review: Review }): JSX.Element {
  const { task, run, commit, merge, held_approval, publication } = review;
  const { owner } = run?.computer ?? {};
  return (
    <div class="stack">
      <h2 class="task-title">{task.title}</h2>
      <p class="row wrap">
        <span class="chip">
          <StatusIcon status={task.status} /> {STATUS_NAMES[task.status]}
        </span>
        {review.reviewer && <span class="chip">Reviewer: {review.reviewer}</span>}
        {!commit && task.git_branch && <span class="chip mono">{task.git_branch}</span>}
        {commit && (
          <span class="chip mono">
            {run?.branch} @ {shortCommit(commit)}
          </span>
        )}
        {task.pull_request_url && (
          <OutLink class="chip" href={task.pull_request_url}>
            <GitPullRequest /> {publication?.published === false ? "Earlier pull request" : "Pull request"}
          </OutLink>
        )}
      </p>
      <LandingState review={review} />
      {task.status === "awaiting_approval" && <UntrustedHere run={run} />}
      {held_approval && (
        <Callout tone="warn" icon={GitMerge}>
          {held_approval.approved_by} approved it. The merge waits for {owner}, whose computer it is.
        </Callout>
      )}
      {merge?.state === "merged" && <Note tone="good" icon={GitMerge} text="Merged." />}
    </div>
  );
}

function Evidence({ review, open }: { review: Review; open: boolean }): JSX.Element {
  const { check, diff } = review;
  const hasOwnCode = review.task.pull_request_url || review.task.git_branch;
  const count = useFileCount(diff);
  const missing = missingWorkText(review);
  if (missing) return <Note tone="note" icon={FileDiff} text={missing} />;
  return (
    <>
      {check && (
        <Section title="Check">
          <details class="diff" open={!check.passed}>
            <summary>
              <span class={`chip ${check.passed ? "good" : "bad"}`}>{check.passed ? "Passed" : "Failed"}</span>{" "}
              <span class="mono">{check.command}</span>
            </summary>
            <pre>{check.output || "It printed nothing."}</pre>
          </details>
        </Section>
      )}
      <Section title="Changes" count={diff ? counted(count, "file") : 0}>
        {diff && open && isTouch.value && <p class="muted">Tap a line to comment on it.</p>}
        {diff ? (
          <Diff diff={diff} commenting={commentingOn(review, open)} />
        ) : (
          <Empty icon={FileDiff} title={hasOwnCode ? "The code is not shown here" : "No code came with this work"}>
            {review.task.status === "awaiting_approval" && "Approving it finishes the task, and merges nothing."}
          </Empty>
        )}
      </Section>
    </>
  );
}

export default function ReviewScreen({ id = "" }: { id?: string }): JSX.Element {
  const { data: review, error } = useQuery("tasks.review", { id });
  useMarkAsRead(id);
  const commit = review?.commit ?? null;
  // The diff may be large, so it is fetched again only for another commit.
  const fetched = useRef<Review>(undefined);
  const needsDiff = !!review?.diff && fetched.current?.commit !== commit;
  const withDiff = useQuery("tasks.review", needsDiff ? { id, diff: true } : null);
  fetched.current = withDiff.data ?? fetched.current;
  const diff = review?.diff && fetched.current?.commit === commit ? fetched.current.diff : review?.diff;
  const [changed, markRead] = useUnread(review && commit);

  const task = pathTo(`task/${id}`);
  const open = review?.task.status === "awaiting_approval" && canWrite.value;
  const actions = open && (
    <>
      <Button class="small" icon={Undo2} onClick={() => reject(review.task, review.line_comments.length)}>
        Reject
      </Button>
      <Button
        class="small primary"
        icon={GitMerge}
        disabled={changed || review.branch_moved || (!!diff && diff.text === null) || review.merge?.state === "pending"}
        onClick={() => approveCommit(review.task, commit)}
      >
        {commit ? "Approve and merge" : "Approve"}
      </Button>
    </>
  );
  return (
    <Page
      title="Review"
      above={<a href={task}>{review ? nameOf(review.task) : id}</a>}
      actions={!isNarrow.value && actions}
      fill
    >
      {error && !review ? (
        <Empty icon={FileDiff} title="There is no review to show" action={<a href={task}>Open the task</a>}>
          <Message text={error.message} next={error.next} />
        </Empty>
      ) : (
        <Problem error={error ?? withDiff.error} />
      )}
      {review && (
        <div class="review">
          <Scroller label="Report" class="stack loose">
            {changed && open && (
              <Callout tone="warn" action={{ label: "Review the new work", run: markRead }}>
                The work has changed since you opened this.
              </Callout>
            )}
            <Summary review={review} />
            <Note tone={review.request?.error ? "bad" : "note"} text={unhidden(requestText(review) ?? "")} />
            <MovedBranch review={review} open={open} />
            {review.task.description && (
              <Section title="What was asked">
                <Markdown text={review.task.description} />
              </Section>
            )}
            <Preview review={review} />
            <Report review={review} />
            <PublicationSection review={review} open={open && !changed} />
            <Section title="Activity">
              <Activity id={review.task.task_id} />
            </Section>
          </Scroller>
          <Scroller label="Diff" class="stack loose">
            <LeftOut review={review} open={open && !changed} />
            <EarlierComments review={review} open={open && !changed} />
            <SinceApproval key={commit} review={review} />
            <Evidence review={{ ...review, diff: diff ?? null }} open={open && !changed} />
          </Scroller>
        </div>
      )}
      {isNarrow.value && actions && <div class="row verdict-bar">{actions}</div>}
    </Page>
  );
}
