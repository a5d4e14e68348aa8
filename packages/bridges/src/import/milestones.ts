import {
  allMilestones,
  type Intent,
  MILESTONE,
  type MilestoneValue,
  matchMilestone,
  type ProjectView,
} from "@openmates/sdk";
import { isObject } from "../source/fields.ts";
import { quoted, type SourceMilestone } from "../source/record.ts";
import { digest } from "./memo.ts";
import { IMPORT_NOTE } from "./merge.ts";
import type { Source } from "./read.ts";

const DETAILS = ["description", "start", "due", "closed"] as const;

function closingTime({ closed, closedAt, due }: SourceMilestone, now: number): number | undefined {
  if (!closed) return undefined;
  return closedAt ?? Math.max(0, Math.min(now, due ? Date.parse(`${due}T12:00:00`) / 1000 : now));
}

/** As with a task, a detail takes the source's value only if the source has changed it and nobody here has. */
function merged(incoming: SourceMilestone, here: MilestoneValue, asOf: number, now: number): MilestoneValue {
  const last = isObject(here.imported) ? here.imported : {};
  if (asOf < Number(last.asOf)) return here;
  const [next, imported] = [{ ...here }, { ...last }];
  for (const detail of DETAILS) {
    if (incoming[detail] === undefined) continue;
    const given = digest(incoming[detail] || undefined);
    if (given === last[detail]) continue;
    Object.assign(imported, { [detail]: given, asOf });
    if (digest(detail === "closed" ? here.closedAt !== undefined || undefined : here[detail]) !== last[detail])
      continue;
    if (detail === "closed") next.closedAt = closingTime(incoming, now);
    else next[detail] = incoming[detail] || undefined;
  }
  return { ...next, imported };
}

/** Finds each of a source's milestones here by its name, and creates or updates it. */
export async function planMilestones(
  view: ProjectView,
  { milestones, tasks, warnings }: Source,
  now: number,
): Promise<{ ids: Map<SourceMilestone, string>; intents: Intent[] }> {
  const ids = new Map<SourceMilestone, string>();
  const intents = new Map<string, Intent>();
  const all = milestones.length > 0 ? await allMilestones(view) : [];
  const asOf = tasks.reduce((newest, { updatedAt = 0 }) => Math.max(newest, updatedAt), 0);
  for (const milestone of milestones) {
    const { id, value } = await matchMilestone(view, all, milestone.name, { imported: true });
    ids.set(milestone, id);
    const state = await MILESTONE.state(view, id);
    const next = merged(milestone, value ?? { name: milestone.name, ...IMPORT_NOTE }, asOf, now);
    if (state?.deleted) warnings.add("Milestones that were deleted here were left out", quoted(milestone.name));
    else if (JSON.stringify(next) !== JSON.stringify(value))
      intents.set(id, MILESTONE.put(id, next, { ifVersion: state?.version ?? 0 }));
  }
  return { ids, intents: [...intents.values()] };
}
