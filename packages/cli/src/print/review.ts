import type { Review } from "@openmates/host";
import { canInclude, LEFT_OUT_REASONS } from "@openmates/web/shared/left-out";
import {
  MOVED_BRANCH,
  missingWorkText,
  publicationText,
  publishOffer,
  requestText,
} from "@openmates/web/shared/wording";
import type { Cli } from "../core/cli.ts";
import { block, line } from "../terminal/exact.ts";
import { details, lines, paragraphs, plural } from "../terminal/text.ts";
import { landingText, sinceApprovalText } from "./landing.ts";
import { lineCommentsText } from "./line-comments.ts";
import { HASH_DIGITS } from "./runs.ts";
import { idOf, taskLine } from "./tasks.ts";

/** The task's text as it leaves the encryption. */
export function commitText({ publication }: Review, { out }: Cli, since?: string): string | null {
  if (!publication) return null;
  const { title, body } = publication;
  return `${out.paint("bold", line(publicationText(publication, since)))}\n${block(`${title}\n\n${body}`, "  | ")}`;
}

function leftOutText({ left_out, task }: Review, cli: Cli): string | null {
  if (left_out.length === 0) return null;
  return lines(
    cli.out.paint("yellow", `Left out of the commit: ${plural(left_out.length, "file")}`),
    left_out.map(
      ({ path, reason, changed }) =>
        `  ${line(path)}  (${LEFT_OUT_REASONS[reason]}${changed ? ", and the run changed it" : ""})`,
    ),
    task.status === "awaiting_approval" &&
      left_out.some(canInclude) &&
      `To add one: ${cli.command("tasks.include", { id: idOf(task), file: null })}`,
  );
}

export function publishedText(review: Review, cli: Cli): string {
  const url = review.run?.pull_request_url;
  const done = url
    ? `Pull request: ${url}`
    : "Its branch was pushed. No forge is logged in, so there is no pull request.";
  return [commitText(review, cli, "now"), line(requestText(review) ?? done)].join("\n\n");
}

function reportText({ report, task }: Review, cli: Cli): string {
  const { out } = cli;
  const { content, error, written_by } = report;
  const again = `To try again: ${cli.command("tasks.review", { id: idOf(task), retry: true })}`;
  if (report.state === "making") return "The verification report is being made.";
  if (!content)
    return `${out.paint("red", `The verification report could not be made. ${line(error ?? "")}`)}\n${again}`;
  const section = (heading: string, items: string[]): string[] =>
    items.length > 0 ? [heading, ...items.map((item) => `  ${item}`)] : [];
  const ticks = (met: boolean | null): string => (met ? "[x]" : met === null ? "[?]" : "[ ]");
  const changes = content.changes.map((change) => `- ${change}`);
  const criteria = content.criteria.map(({ met, text, evidence }) => `${ticks(met)} ${text}: ${evidence}`);
  const steps = content.how_to_verify.map((step, index) => `${index + 1}. ${step}`);
  const body = [
    content.summary,
    ...section("Changes", changes),
    ...section("Criteria", criteria),
    ...section("How to verify", steps),
  ];
  return `${out.paint("bold", `What a model says (${line(written_by ?? "unknown")})`)}\n${block(body.join("\n"), "  | ")}`;
}

export function reviewText(review: Review, cli: Cli): string {
  const { task, commit, diff, check, merge, held_approval: held } = review;
  const { out } = cli;
  const id = idOf(task);
  const files = (diff?.files ?? []).map(
    ({ path, added, removed }) => `  ${added === null ? "binary" : `+${added} -${removed}`}  ${line(path)}`,
  );
  const heldBy =
    held && `${held.approved_by}. The merge waits for ${review.run?.computer.owner}, whose computer it is.`;
  const isEarlier = review.publication?.published === false;
  const publishing = review.publication?.opens_pull_request ? "open its pull request" : "push its branch";
  const facts = details([
    ["Commit", commit],
    ["Branch", commit && review.run?.branch],
    [isEarlier ? "Earlier pull request" : "Pull request", task.pull_request_url && line(task.pull_request_url)],
    ["Asked for", line(requestText(review) ?? "")],
    ["Reviewer", review.reviewer && line(review.reviewer)],
    ["Approved by", heldBy && line(heldBy)],
    ["Merge", merge && merge.state !== "unmerged" && line(`${merge.state}${merge.error ? `: ${merge.error}` : ""}`)],
  ]);
  const undecided = task.status === "awaiting_approval" && merge?.state !== "pending";
  return paragraphs(
    `${taskLine(task, cli)}\n${facts}`.trimEnd(),
    missingWorkText(review),
    landingText(review, cli),
    reportText(review, cli),
    diff && [out.paint("bold", `What git says: ${plural(diff.files.length, "file")} changed`), ...files].join("\n"),
    leftOutText(review, cli),
    check &&
      out.paint("bold", `The check ${check.passed ? "passed" : "failed"}: ${line(check.command)}`) +
        (check.output.trim() && `\n${block(check.output.trimEnd(), "  | ")}`),
    diff?.text && block(diff.text.trimEnd()),
    diff && !diff.complete && out.paint("yellow", "The change is too large to show whole. Read the rest with git."),
    lineCommentsText(review, cli),
    sinceApprovalText(review, cli),
    commitText(review, cli),
    review.branch_moved && out.paint("yellow", MOVED_BRANCH),
    undecided &&
      lines(
        review.branch_moved
          ? `To hand them in: ${cli.command("tasks.submit", { id })}`
          : `To accept it: ${cli.command("tasks.approve", { id, commit: commit?.slice(0, HASH_DIGITS) })}`,
        review.preview && `To try it: ${cli.command("tasks.preview", { id })}`,
        publishOffer(review) && `To ${publishing} first: ${cli.command("tasks.publish", { id })}`,
        diff && `To comment on a line: ${cli.command("tasks.annotate", { id, place: null, message: null })}`,
        `To send it back: ${cli.command("tasks.reject", { id, message: null })}`,
      ),
  );
}
