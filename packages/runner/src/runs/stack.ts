import { submissionOf } from "@openmates/automation/review/record";
import { isClosed, type ProjectView, type TaskSummary } from "@openmates/sdk";
import { combine } from "../git/merge-tree.ts";
import type { Repository } from "../git/repository.ts";
import type { Work } from "./transitions.ts";

/**
 * The commits on which a task can start before its open dependencies are merged. Undefined unless each of those
 * awaits review after a run on this computer, which hands in only work that passed its check.
 */
export async function stackFor(view: ProjectView, { derived }: TaskSummary): Promise<Work["stackedOn"] | undefined> {
  const stack: Work["stackedOn"] = [];
  for (const dependency of await view.tasks(derived.dependsOn ?? [])) {
    if (isClosed(dependency.status)) continue;
    const run = dependency.status === "awaiting_approval" ? (await submissionOf(view, dependency))?.run : undefined;
    if (run?.computer !== view.device) return undefined;
    if (run.commit) stack.push({ task: dependency.id, commit: run.commit });
  }
  return stack;
}

/** The base's tip with those commits merged in. */
export async function stackedStart(repository: Repository, tip: string, stackedOn: Work["stackedOn"]): Promise<string> {
  let start = tip;
  for (const { commit } of stackedOn)
    start = await combine(
      repository,
      [start, commit],
      "Merge a dependency's work",
      "The work of its dependencies conflicts",
    );
  return start;
}
