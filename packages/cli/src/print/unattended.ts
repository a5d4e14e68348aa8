import { displayId, type RunnerStatus } from "@openmates/host";
import type { Cli } from "../core/cli.ts";

const MOST_NAMED = 10;

export function unattendedLines(unattended: RunnerStatus["unattended"], cli: Cli): string[] {
  const named = unattended
    .slice(0, MOST_NAMED)
    .map(
      ({ reason, next, ...task }) =>
        `Nobody will pick up ${displayId(task)}. ${cli.explain({ message: reason, next })}`,
    );
  return [...named, ...(unattended.length > MOST_NAMED ? ["There are more like these."] : [])].map((text) =>
    cli.out.paint("yellow", text),
  );
}
