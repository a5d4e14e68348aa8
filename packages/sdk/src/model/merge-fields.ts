import type { Card } from "./content.ts";
import type { CardPatch } from "./intents.ts";
import { compactCard } from "./merge.ts";

type Criterion = NonNullable<Card["criteria"]>[number];

/** The field whose value is not at its default, as JSON. */
export function fieldText(card: CardPatch | undefined, field: string): string | undefined {
  return JSON.stringify(compactCard({ [field]: card?.[field] })[field]);
}

/** Keeps both sides' additions and removals, in our order with their additions after it. */
function mergeSet<Item>(saw: Item[], ours: Item[], theirs: Item[]): Item[] {
  const [before, current] = [new Set(saw), new Set(theirs)];
  const kept = ours.filter((item) => current.has(item) || !before.has(item));
  return [...new Set([...kept, ...theirs.filter((item) => !before.has(item))])];
}

/** A criterion is known by its text, and among equal ones by its turn. */
function byText(criteria: Criterion[]): Map<string, Criterion> {
  const found = new Map<string, Criterion>();
  for (const criterion of criteria) {
    let turn = 0;
    while (found.has(`${turn} ${criterion.text}`)) turn++;
    found.set(`${turn} ${criterion.text}`, criterion);
  }
  return found;
}

function mergeCriteria(saw: Criterion[], ours: Criterion[], theirs: Criterion[]): Criterion[] {
  const [before, wanted, current] = [byText(saw), byText(ours), byText(theirs)];
  const reordered = [...before.keys()].join("\n") !== [...wanted.keys()].join("\n");
  const keys = reordered ? mergeSet([...before.keys()], [...wanted.keys()], [...current.keys()]) : [...current.keys()];
  return keys.map((key) => {
    const own = wanted.get(key);
    const ticked = own && own.done !== (before.get(key)?.done ?? false);
    return { ...own, ...current.get(key), ...(ticked && { done: own.done }) } as Criterion;
  });
}

const LIST_MERGES: Record<string, (saw: never[], ours: never[], theirs: never[]) => unknown[]> = {
  labels: mergeSet,
  dependsOn: mergeSet,
  aliases: mergeSet,
  criteria: mergeCriteria,
};

/** What of `set`, made while looking at `saw`, to apply to `current`; and the fields where it replaces another edit. */
export function mergePatch(saw: CardPatch, set: CardPatch, current: Card): { set: CardPatch; collided: string[] } {
  const merged: CardPatch = {};
  const collided: string[] = [];
  for (const [field, value] of Object.entries(set)) {
    const [before, ours, theirs] = [saw, set, current].map((card) => fieldText(card, field));
    if (value === undefined || ours === before) continue;
    const mergeList = Object.hasOwn(LIST_MERGES, field) ? LIST_MERGES[field] : undefined;
    const list = (card: CardPatch): never[] => (card[field] ?? []) as never[];
    merged[field] = mergeList ? mergeList(list(saw), list(set), list(current)) : value;
    if (!mergeList && theirs !== before && theirs !== ours) collided.push(field);
  }
  return { set: merged, collided };
}

/** A record's keys that we changed, laid over its current value. */
export function mergeRecord<Value extends Record<string, unknown>>(saw: Value, ours: Value, current: Value): Value {
  const changed = Object.keys({ ...saw, ...ours }).filter(
    (key) => JSON.stringify(saw[key]) !== JSON.stringify(ours[key]),
  );
  return { ...current, ...Object.fromEntries(changed.map((key) => [key, ours[key]])) };
}
