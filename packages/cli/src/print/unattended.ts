import type { RunnerStatus } from "@openmates/host";
import type { Cli } from "../core/cli.ts";
import { line } from "../terminal/text.ts";

const MOST_NAMED = 10;

export function unattendedLines(unattended: RunnerStatus["unattended"], { out }: Cli): string[] {
  const named = unattended
    .slice(0, MOST_NAMED)
    .map(({ short_id, reason }) => `Nobody will pick up ${short_id}. ${line(reason)}`);
  return [...named, ...(unattended.length > MOST_NAMED ? ["There are more like these."] : [])].map((text) =>
    out.paint("yellow", text),
  );
}
