import type { Review } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { block, line } from "../terminal/exact.ts";
import { plural } from "../terminal/text.ts";
import { idOf } from "./tasks.ts";

const REASONS = { setup: "the set-up command left it", credential: "it looks like a credential" };

/** The task's text as it leaves the encryption. */
export function commitText({ publication }: Review, { out }: Cli): string | null {
  if (!publication) return null;
  const { title, body, base, remote, local, published } = publication;
  const where = remote ?? "the remote";
  const heading = local
    ? `This text goes into the commit. No remote has ${base}, so nothing is pushed.`
    : published
      ? `This text is on ${where} already, unencrypted.`
      : `This text goes to ${where} unencrypted, in the commit and any pull request.`;
  return `${out.paint("bold", line(heading))}\n${block(`${title}\n\n${body}`, "  | ")}`;
}

export function leftOutText({ left_out, task }: Review, cli: Cli): string | null {
  if (left_out.length === 0) return null;
  return [
    cli.out.paint("yellow", `Left out of the commit: ${plural(left_out.length, "file")}`),
    ...left_out.map(({ path, reason }) => `  ${line(path)}  (${REASONS[reason]})`),
    ...(task.status === "awaiting_approval"
      ? [`To add one: ${cli.command("tasks.include", { id: idOf(task), file: null })}`]
      : []),
  ].join("\n");
}

export function requestText({ request, run }: Review): string | null {
  if (!request) return null;
  const act = request.type === "publish" ? "publish it" : "include the file";
  return line(request.error ?? `It waits for ${run?.computer.name} to ${act}.`);
}

export function publishedText(review: Review, cli: Cli): string {
  const url = review.run?.pull_request_url;
  const done = url
    ? `Pull request: ${line(url)}`
    : "Its branch was pushed. No forge is logged in, so there is no pull request.";
  return [commitText(review, cli), requestText(review) ?? done].join("\n\n");
}
