import type { Intent } from "../model/intents.ts";
import type { TaskSummary } from "../model/summary.ts";
import { ownWordsCheck } from "../people/authors.ts";
import type { Project } from "../project/project.ts";
import { milestoneText } from "./authors.ts";
import { allMilestones, MILESTONE, type MilestoneValue, readMilestone } from "./record.ts";
import { matchMilestone } from "./resolve.ts";

/**
 * Finds the milestones of tasks that move by their names in the target, and creates those that it lacks.
 * @returns A milestone's id → its id in the target.
 */
export async function carryMilestones(
  source: Project,
  target: Project,
  tasks: TaskSummary[],
): Promise<Map<string, string>> {
  const originals = new Map<string, MilestoneValue>();
  await source.readLocal(async (view) => {
    const isOwnWords = await ownWordsCheck(view);
    for (const id of new Set(tasks.flatMap(({ card }) => card.milestone ?? []))) {
      const [milestone, text] = [await readMilestone(view, id), await milestoneText(view, id)];
      // The mover signs the copy, so another's name for it must not pass for theirs.
      const origin = text?.authors.every(isOwnWords) ? undefined : "import";
      if (milestone) originals.set(id, { ...milestone.value, origin });
    }
  });
  const ids = new Map<string, string>();
  if (originals.size === 0) return ids;
  await target.land(async (view) => {
    const all = await allMilestones(view);
    const created = new Map<string, Intent>();
    for (const [id, value] of originals) {
      const match = await matchMilestone(view, all, value.name);
      ids.set(id, match.id);
      if (!match.value) created.set(match.id, MILESTONE.put(match.id, value));
    }
    return [...created.values()];
  });
  return ids;
}
