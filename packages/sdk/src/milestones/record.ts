import { field, lazy } from "@openmates/protocol";
import * as z from "zod/mini";
import { day, line, page, text } from "../model/stored.ts";
import type { TaskSummary } from "../model/summary.ts";
import { RecordType, type RecordVersion } from "../replica/records.ts";
import type { ProjectView } from "../replica/view.ts";

export const MILESTONE_CHARACTERS = 200;

const schema = lazy(() =>
  z.looseObject({
    name: text(2 * MILESTONE_CHARACTERS),
    description: z.optional(page()),
    start: z.optional(day()),
    due: z.optional(day()),
    closedAt: z.optional(field.time()),
    /** Where the name came from, if its signer did not write it. */
    origin: z.optional(line()),
  }),
);

export type MilestoneValue = z.infer<ReturnType<typeof schema>>;
export type StoredMilestone = RecordVersion<MilestoneValue>;

/** A milestone, by its UUID. Cards name it by that, so a rename writes no task. */
export const MILESTONE = new RecordType({
  kind: "milestone",
  schema,
  believedFrom: "writers",
  goesWithTask: false,
  tracksOrigin: true,
});

/** A long list meets the same milestones on every page. */
const opened = new WeakMap<ProjectView, { head: string; milestones: Map<string, StoredMilestone | undefined> }>();

/** Undefined if it was deleted or never existed. A task that names such a milestone has none. */
export async function readMilestone(view: ProjectView, id: string): Promise<StoredMilestone | undefined> {
  const { seq, hash } = await view.head();
  const head = `${seq} ${hash}`;
  let cache = opened.get(view);
  if (cache?.head !== head) {
    cache = { head, milestones: new Map() };
    opened.set(view, cache);
  }
  if (!cache.milestones.has(id)) cache.milestones.set(id, await MILESTONE.read(view, id));
  return cache.milestones.get(id);
}

/** The names of these tasks' milestones, by id. */
export async function milestoneNames(view: ProjectView, tasks: TaskSummary[]): Promise<Map<string, string>> {
  const names = new Map<string, string>();
  for (const id of new Set(tasks.map(({ card }) => card.milestone))) {
    const milestone = id && (await readMilestone(view, id));
    if (milestone) names.set(milestone.id, milestone.value.name);
  }
  return names;
}

/** In the order in which they fall due. Those with no dates come last. */
export async function allMilestones(view: ProjectView): Promise<StoredMilestone[]> {
  const milestones: StoredMilestone[] = [];
  for (const [id] of await MILESTONE.list(view)) milestones.push(...[(await readMilestone(view, id)) ?? []].flat());
  // Padding puts "Sprint 9" before "Sprint 10", without the cost of loading a collator.
  const keyOf = ({ id, value: { due, start, name } }: StoredMilestone): string =>
    `${due ?? start ?? "~"} ${name.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(12, "0"))} ${id}`;
  return milestones
    .map((milestone) => ({ milestone, key: keyOf(milestone) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ milestone }) => milestone);
}
