import { fail, suggest, UUID_PATTERN } from "@openmates/protocol";
import { toUuid } from "../model/intents.ts";
import { labelKey } from "../model/words.ts";
import { projectHash } from "../project/project.ts";
import type { ProjectView } from "../replica/view.ts";
import { localDay } from "../util/day.ts";
import { allMilestones, MILESTONE, type MilestoneValue, readMilestone, type StoredMilestone } from "./record.ts";

/** Names match as labels do. */
export function named(milestones: StoredMilestone[], name: string): StoredMilestone[] {
  const key = labelKey(name);
  return milestones.filter(({ value }) => labelKey(value.name) === key);
}

/** Whether it is an open cycle that `today` falls in. */
export function isCurrent({ start, due, closedAt }: MilestoneValue, today: string): boolean {
  return closedAt === undefined && !!start && !!due && start <= today && today <= due;
}

function byKeyword(milestones: StoredMilestone[], word: string, today: string): StoredMilestone[] {
  const current = milestones.filter(({ value }) => isCurrent(value, today));
  if (word === "current") {
    // Many teams start a cycle on the day that the last one ends.
    const lasting = current.filter(({ value }) => value.due !== today);
    return lasting.length > 0 ? lasting : current;
  }
  if (word !== "next") return word.length < 8 ? [] : milestones.filter(({ id }) => id.startsWith(word));
  const coming = milestones.filter(
    ({ value }) => value.closedAt === undefined && value.due && (value.start ?? "") > today,
  );
  const [first] = coming.map(({ value }) => value.start).sort();
  return coming.filter(({ value }) => value.start === first);
}

const seeMilestones = () => suggest("To see them", "milestones.list", { all: true });

/**
 * Takes a name, `current` or `next` for a cycle, or a UUID or its start. Undefined if there is no such cycle just now,
 * or for the UUID of one that was deleted. Its errors give no names, which an agent may have no consent to read.
 */
export async function findMilestone(
  view: ProjectView,
  typed: string,
  now: number,
): Promise<StoredMilestone | undefined> {
  const word = labelKey(typed);
  const exact = UUID_PATTERN.test(word) && (await readMilestone(view, word));
  if (exact) return exact;
  if (UUID_PATTERN.test(word) && (await MILESTONE.state(view, word))?.deleted) return undefined;
  const all = await allMilestones(view);
  const byName = named(all, typed);
  const matches = byName.length > 0 ? byName : byKeyword(all, word, localDay(now));
  if (matches.length > 1) {
    const ids = matches.map(({ id }) => id.slice(0, 8)).join(", ");
    fail("AMBIGUOUS_ID", `"${typed}" matches several milestones: ${ids}. Name one of them.`, seeMilestones());
  }
  if (word === "current" || word === "next") return matches[0];
  return matches[0] ?? fail("NOT_FOUND", `There is no milestone "${typed}".`, seeMilestones());
}

/** As `findMilestone`, where there must be one. */
export async function resolveMilestone(view: ProjectView, typed: string, now: number): Promise<StoredMilestone> {
  const found = await findMilestone(view, typed, now);
  const word = labelKey(typed);
  const cause = UUID_PATTERN.test(word) ? "That milestone was deleted." : `There is no ${word} cycle.`;
  return found ?? fail("NOT_FOUND", cause, seeMilestones());
}

/** A milestone that takes more work. It may be closed if it is `own`, the one that the task is in already. */
export async function resolveOpenMilestone(
  view: ProjectView,
  typed: string,
  now: number,
  own?: string,
): Promise<string> {
  const { id, value } = await resolveMilestone(view, typed, now);
  if (value.closedAt !== undefined && id !== own) {
    const advice = suggest("To add work to it", "milestones.reopen", { milestone: typed });
    fail("INVALID_STATE", `The milestone "${typed}" is closed.`, advice);
  }
  return id;
}

/**
 * An id follows from the first name, under the project's key. So two people who create the same milestone offline
 * create one, and an import finds its own again after a rename.
 * @param turn - Counts up while the id is taken by one that was renamed or deleted.
 */
async function milestoneIdFor(view: ProjectView, name: string, turn: number): Promise<string> {
  return toUuid(await projectHash(view, "milestone", labelKey(name), turn));
}

/**
 * The milestone of that name, or else the id under which to create it.
 * @param imported - Also finds one that an import made under that name and that has since been renamed or deleted.
 */
export async function matchMilestone(
  view: ProjectView,
  all: StoredMilestone[],
  name: string,
  { imported = false } = {},
): Promise<{ id: string; value?: MilestoneValue }> {
  const [match] = named(all, name);
  if (match) return match;
  for (let turn = 0; ; turn++) {
    const id = await milestoneIdFor(view, name, turn);
    const [state, renamed] = [await MILESTONE.state(view, id), await readMilestone(view, id)];
    if (!state || (imported && (state.deleted || renamed?.value.imported))) return { id, value: renamed?.value };
  }
}
