import { displayId, type Review } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import type { OutputOf } from "../core/command.ts";
import { block, line, lines, paragraphs, plural } from "../terminal/text.ts";
import { idOf } from "./tasks.ts";

const SHORT_COMMIT = 12;

const printed = (output: string | null | undefined): string | null =>
  output?.trim() ? block(output.trimEnd(), "  | ") : null;

export function queueText({ items }: OutputOf<"tasks.queue">, cli: Cli): string {
  if (items.length === 0) return "No approved work waits to land.";
  const rows = items.map(({ position, title, base, computer, state, reason, ...task }) =>
    lines(
      `${position}. ${cli.out.paint("cyan", displayId(task))}  ${line(title)}  ${cli.out.paint("dim", `(${line(base)}, on ${line(computer)})`)}`,
      `   ${state === "paused" ? cli.out.paint("red", line(reason)) : line(reason)}`,
    ),
  );
  const once = (texts: (string | null)[]): string[] => [...new Set(texts.flatMap((text) => text ?? []))];
  return paragraphs(
    lines(rows),
    once(items.map(({ output }) => printed(output))),
    lines(once(items.map(({ next }) => next && cli.step(next)))),
  );
}

/** Where the work stands in the queue, or why it would not land. */
export function landingText({ task, queue, conflicts, merge_output, publication }: Review, cli: Cli): string {
  const { out } = cli;
  const conflicting = conflicts.length > 0 && task.status === "awaiting_approval";
  return lines(
    queue &&
      out.paint(
        queue.state === "paused" ? "red" : "bold",
        `Number ${queue.position} in the queue. ${line(queue.reason)}`,
      ),
    printed(queue?.output ?? merge_output),
    queue?.next && cli.step(queue.next),
    conflicting && [
      out.paint(
        "yellow",
        `It no longer merges cleanly into ${line(publication?.base ?? "its base")}. Sending it back brings the base in. It conflicts in:`,
      ),
      ...conflicts.map((path) => `  ${line(path)}`),
    ],
  );
}

export function sinceApprovalText({ task, since_approval: since }: Review, cli: Cli): string | null {
  if (!since) return null;
  const { files, text } = since.diff;
  const heading = `Since ${since.commit.slice(0, SHORT_COMMIT)} was approved: ${plural(files.length, "file")} changed`;
  const command = cli.command("tasks.review", { id: idOf(task), sinceApproval: true });
  return lines(
    cli.out.paint("bold", heading),
    text ? block(text.trimEnd()) : files.map(({ path }) => `  ${line(path)}`),
    text === null && files.length > 0 && `To see just that: ${command}`,
  );
}
