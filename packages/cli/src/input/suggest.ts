import { closest, distance } from "fastest-levenshtein";

/** " Did you mean …?" if one of `known` is near what was typed, and otherwise nothing. */
export function suggest(typed: string, known: string[]): string {
  if (known.length === 0) return "";
  const start = typed.slice(0, 100);
  const near = known.find((word) => start.length > 3 && word.startsWith(start)) ?? closest(start, known);
  const isNear = near.startsWith(start) || distance(start, near) <= Math.max(2, start.length / 3);
  return isNear ? ` Did you mean ${near}?` : "";
}
