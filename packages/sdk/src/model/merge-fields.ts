import type { Field } from "./field.ts";
import type { CardPatch } from "./intents.ts";
import { compactCard } from "./merge.ts";
import type { Criterion } from "./task.ts";
import { fieldOf } from "./task-fields.ts";

/** A card or a part of one, with any fields that only a newer client knows. */
export type Values = Record<string, unknown>;

/** A field's value as JSON, or undefined if it is at its default. */
export function fieldText(card: Values | undefined, field: string): string | undefined {
  return JSON.stringify((compactCard({ [field]: card?.[field] }) as Values)[field]);
}

/** Keeps both sides' additions and removals, in our order with their additions after it. */
function mergeSet<Item>(saw: Item[], ours: Item[], theirs: Item[]): Item[] {
  const [before, current] = [new Set(saw), new Set(theirs)];
  const kept = ours.filter((item) => current.has(item) || !before.has(item));
  return [...new Set([...kept, ...theirs.filter((item) => !before.has(item))])];
}

/** Keys each criterion by its text, and by how many before it have the same text. */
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

const LIST_MERGES: Partial<Record<Field["merge"], (saw: never[], ours: never[], theirs: never[]) => unknown[]>> = {
  set: mergeSet,
  checklist: mergeCriteria,
};

/**
 * Works out what to apply to `current` of an edit whose author was looking at `saw`. `collided` lists the fields in
 * which it replaces another edit.
 */
export function mergePatch(saw: Values, set: Values, current: Values): { set: CardPatch; collided: string[] } {
  const merged: Values = {};
  const collided: string[] = [];
  for (const [field, value] of Object.entries(set)) {
    const [before, ours, theirs] = [saw, set, current].map((card) => fieldText(card, field));
    if (value === undefined || ours === before) continue;
    const mergeList = LIST_MERGES[fieldOf(field).merge];
    const list = (card: Values): never[] => (card[field] ?? []) as never[];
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
