import type { Card } from "./content.ts";
import type { EditIntent } from "./intents.ts";
import type { MergedText } from "./merge-lines.ts";

const SET_FIELDS = ["labels", "dependsOn"] as const;

/** Leaves out each known field that is at its default, so that equal cards are equal as JSON. */
export function compactCard(card: Record<string, unknown>, fields = Object.keys(card)): Card {
  const compact = { ...card };
  for (const name of fields) {
    const value = compact[name];
    const unset = value === null || value === undefined || (Array.isArray(value) && value.length === 0);
    if (unset || (name === "priority" && value === 0) || (name === "autoClaim" && value === false))
      delete compact[name];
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

/** Loads the merge by line only where someone else has changed the text too. */
export async function mergeText(current: string, edit: { from: string; to: string }): Promise<MergedText> {
  if (current === edit.from || current === edit.to) return { text: edit.to, collided: false };
  return (await import("./merge-lines.ts")).mergeLines(current, edit);
}
