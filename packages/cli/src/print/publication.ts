import type { Review } from "@openmates/host";
import { publicationText, requestText } from "@openmates/web/shared/wording";
import type { Cli } from "../core/cli.ts";
import { block, line } from "../terminal/exact.ts";
import { lines, plural } from "../terminal/text.ts";
import { idOf } from "./tasks.ts";

const REASONS = { setup: "the set-up command left it", credential: "it looks like a credential" };

/** The task's text as it leaves the encryption. */
export function commitText({ publication }: Review, { out }: Cli, since?: string): string | null {
  if (!publication) return null;
  const { title, body } = publication;
  return `${out.paint("bold", line(publicationText(publication, since)))}\n${block(`${title}\n\n${body}`, "  | ")}`;
}

export function leftOutText({ left_out, task }: Review, cli: Cli): string | null {
  if (left_out.length === 0) return null;
  return lines(
    cli.out.paint("yellow", `Left out of the commit: ${plural(left_out.length, "file")}`),
    left_out.map(
      ({ path, reason, changed }) =>
        `  ${line(path)}  (${REASONS[reason]}${changed ? ", and the run changed it" : ""})`,
    ),
    task.status === "awaiting_approval" &&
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
