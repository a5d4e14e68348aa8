// Sentences that the board and the CLI both show.
import type { Review, RunnerLimits } from "@openmates/automation/types";

/** Says where a task's text goes when it leaves the encryption. */
export function publicationText({ base, remote, local, published }: NonNullable<Review["publication"]>): string {
  const where = remote ?? "the remote";
  if (local) return `This text goes into the commit. No remote has ${base}, so nothing is pushed.`;
  if (published) return `This text is on ${where} already, unencrypted.`;
  return `This text goes to ${where} unencrypted, in the commit and any pull request.`;
}

/** Says why a request to publish, or to include a file, has not been carried out. */
export function requestText({ request, run }: Review): string | null {
  if (!request) return null;
  const act = request.type === "publish" ? "publish it" : "include the file";
  return request.error ?? `It waits for ${run?.computer.name} to ${act}.`;
}

export function quietHoursText({ quiet_hours: quiet }: RunnerLimits): string {
  return quiet ? `${quiet.from}-${quiet.to} ${quiet.time_zone ?? ""}`.trim() : "";
}
