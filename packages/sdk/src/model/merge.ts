import type { Card } from "./content.ts";
import type { CardSets, EditIntent } from "./intents.ts";
import type { MergedText } from "./merge-lines.ts";
import { cardFields, fieldOf } from "./task-fields.ts";

const SET_FIELDS = cardFields.flatMap(([key, { merge }]) => (merge === "set" ? key : [])) as (keyof CardSets)[];

/** Leaves out each of `fields` that is at its default, so that equal cards are equal as JSON. */
export function compactCard(card: Record<string, unknown>, fields = Object.keys(card)): Card {
  const compact = { ...card };
  for (const key of fields) {
    const value = compact[key];
    const isEmpty = value === null || value === undefined || (Array.isArray(value) && value.length === 0);
    if (isEmpty || value === fieldOf(key).unset) delete compact[key];
  }
  return compact as Card;
}

/** Applies an edit to the current card. Fields that it does not name stay as they are, known here or not. */
export function mergeCard(current: Card, { set = {}, add, remove }: Pick<EditIntent, "set" | "add" | "remove">): Card {
  const given = Object.entries(set).filter(([, value]) => value !== undefined);
  const card = { ...current, ...Object.fromEntries(given) } as Card;
  for (const name of SET_FIELDS) {
    const removed = new Set(remove?.[name]);
    card[name] = [...new Set([...(card[name] ?? []), ...(add?.[name] ?? [])])].filter((item) => !removed.has(item));
  }
  return compactCard(card, [...given.map(([name]) => name), ...SET_FIELDS]);
}

/** Merges an edit into the current text. The library for that is loaded only if someone else changed the text too. */
export async function mergeText(current: string, edit: { from: string; to: string }): Promise<MergedText> {
  if (current === edit.from || current === edit.to) return { text: edit.to, collided: false };
  return (await import("./merge-lines.ts")).mergeLines(current, edit);
}
