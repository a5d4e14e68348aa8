import { type InboxEntry, type ProjectView, presentRelated, type TaskSummary } from "@openmates/sdk";
import type { StoredRun } from "../records/run.ts";
import { readQueues } from "../review/queue.ts";

/** One entry for each base whose queue is paused on a computer of this account's. */
export async function pausedEntries(view: ProjectView): Promise<InboxEntry[]> {
  const entries = new Map<string, InboxEntry>();
  for (const { queue, task, run, delay } of await readQueues(view)) {
    if (!delay?.paused || run.owner !== view.account || entries.has(queue)) continue;
    entries.set(queue, {
      kind: "queue_paused",
      ...presentRelated(view, task),
      detail: delay.reason,
      since: task.updatedAt,
    });
  }
  return [...entries.values()];
}

/** What a reviewer should know of how the work would land. */
export function landingNote({ card }: TaskSummary, { merge, outlook, commit, work }: StoredRun): string | undefined {
  if (card.merge === "pending") return "It is approved, and waits to land.";
  if (card.merge === "failed" && merge?.error) return `The merge failed. ${merge.error}`;
  if (outlook?.commit !== commit) return undefined;
  if (outlook.conflicts.length > 0) return `It no longer merges cleanly into ${work?.base}.`;
  return outlook.sinceApproval ? "It has changed since it was approved." : undefined;
}
