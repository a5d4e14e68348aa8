import type { TaskSummary } from "../model/summary.ts";
import type { ProjectView } from "../replica/view.ts";

const HOUR = 3600;
/** How long claimed work may go with no edit and no comment. People take weekends. */
const QUIET_SECONDS = { agent: HOUR, person: 72 * HOUR };

/** When claimed work in progress was last touched, if that is so long ago that its claimant may be gone. */
export async function quietSince(view: ProjectView, task: TaskSummary, now: number): Promise<number | null> {
  if (!task.claim || task.status !== "in_progress") return null;
  const cutoff = now - QUIET_SECONDS[task.claim.ai || task.card.claimThread ? "agent" : "person"];
  if (task.updatedAt > cutoff) return null;
  const newest = await view.log.eventsAndComments(task.id, { reverse: true, limit: 1 }).next();
  const touched = Math.max(task.updatedAt, newest.value?.time ?? 0);
  return touched > cutoff ? null : touched;
}
