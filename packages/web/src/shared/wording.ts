// Sentences that the board and the CLI both show.
import type { LineComment, Review, RunnerLimits } from "@openmates/automation/types";

export const MOVED_BRANCH = "Its branch has commits that were not handed in. Until they are, it cannot be approved.";

/** Says why a review no longer holds its work's diff: the work was sent back, or its run was erased. */
export function missingWorkText({ task, diff, run_erased }: Review): string | null {
  if (diff || task.status === "awaiting_approval") return null;
  if (task.status === "done")
    return run_erased ? "Its run has been erased, and the diff with it. Whatever was merged is in git." : null;
  return "This work is no longer under review, and the task's activity says why. The next hand-in is shown here.";
}

/** Says where a task's text goes when it leaves the encryption. */
export function publicationText(
  { base, remote, local, published }: NonNullable<Review["publication"]>,
  since = "already",
): string {
  const where = remote ?? "the remote";
  if (local) return `This text goes into the commit. No remote has ${base}, so nothing is pushed.`;
  if (published) return `This text is on ${where} ${since}, unencrypted.`;
  return `This text goes to ${where} unencrypted, in the commit and any pull request.`;
}

/** Says who asked something of the run's computer, and why that has not been done. */
export function requestText({ request, run }: Review): string | null {
  if (!request) return null;
  const { name, owner } = run?.computer ?? {};
  const act =
    request.type === "include"
      ? `include ${request.paths.join(", ")}`
      : { publish: "publish it", submit: "hand in the new commits on its branch" }[request.type];
  const waiting = request.needs_trust
    ? `It is up to ${name}, which does that only for members whom ${owner} trusts.`
    : `It waits for ${name}.`;
  return `${request.asked_by} asked to ${act}. ${request.error ?? waiting}`;
}

/** What publishing would do now, as a button's label. Null if it would do nothing. */
export function publishOffer({ publication, run }: Review): string | null {
  if (!publication || publication.local) return null;
  const { published, opens_pull_request: opens } = publication;
  if (published && (run?.pull_request_url || opens === false)) return null;
  return opens ? "Open pull request" : opens === false ? "Push the branch" : "Publish";
}

export function placeText({ path, line, removed }: LineComment): string {
  return `${path}:${line}${removed ? " (removed)" : ""}`;
}

export function quietHoursText({ quiet_hours: quiet }: RunnerLimits): string {
  return quiet ? `${quiet.from}-${quiet.to} ${quiet.time_zone ?? ""}`.trim() : "";
}
