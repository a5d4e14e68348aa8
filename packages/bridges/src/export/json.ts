import type { Milestone } from "@openmates/sdk";
import type { ExportedTask } from "./collect.ts";

/** Raised when an older release could no longer read a JSON export rightly. */
export const EXPORT_VERSION = 1;

/** One task to a line, so that two exports can be compared. */
export async function* toJson(
  project: string,
  exporter: string,
  milestones: Milestone[],
  batches: AsyncIterable<ExportedTask[]>,
): AsyncGenerator<string> {
  const listed = milestones.length > 0 ? milestones.map(({ state, progress, pending, ...kept }) => kept) : undefined;
  const head = JSON.stringify({
    format: "openmates",
    version: EXPORT_VERSION,
    project,
    exported_by: exporter,
    milestones: listed,
  });
  yield `${head.slice(0, -1)},"tasks":[`;
  let separator = "\n";
  for await (const tasks of batches) {
    for (const task of tasks) task.related = undefined;
    yield separator + tasks.map((task) => JSON.stringify(task)).join(",\n");
    separator = ",\n";
  }
  yield "\n]}\n";
}
