import type { Task } from "@openmates/host";
import { details, line, localTime } from "../terminal/text.ts";

/** What the tracker that a task came from said of it. */
export function importedDetails(facts: NonNullable<Task["imported"]>): string {
  const time = (seconds: number | null) => seconds !== null && localTime(seconds);
  const fields = details([
    ["  Id", line(facts.id ?? "")],
    ["  Author", line(facts.author ?? "")],
    ["  Assignee", line(facts.assignee ?? "")],
    ["  Created", time(facts.created_at)],
    ["  Updated", time(facts.updated_at)],
    ["  Closed", time(facts.closed_at)],
    ...Object.entries(facts.extras).map(([name, value]): [string, string] => [
      `  ${line(name)}`,
      line(typeof value === "string" ? value : JSON.stringify(value)),
    ]),
  ]);
  return `Imported from ${line(facts.source)}\n${fields}`.trimEnd();
}
