import { byteText, fromUtf8, utf8 } from "@openmates/crypto";
import { bisect } from "../util/bisect.ts";

// A page is a JSON array with an item on each line, after the line's first character. So it can be searched and
// changed without parsing the items that have no part in that.

const BETWEEN_ITEMS = "\n,";

export const joinItems = (texts: string[]): string => `[${texts.join(BETWEEN_ITEMS)}\n]`;
export const splitItems = (page: string): string[] => page.slice(1, -2).split(BETWEEN_ITEMS);

const FIRST_STRING = /"(?:[^"\\]|\\.)*"/;
export const keyOf = (text: string): string => JSON.parse(FIRST_STRING.exec(text)?.[0] as string);

/** Where the sorted keys from `from` to `to` start, and where they have ended. */
export function boundsOf(length: number, keyAt: (index: number) => string, from: string, to: string): [number, number] {
  return [bisect(length, (index) => keyAt(index) < from), bisect(length, (index) => keyAt(index) <= to)];
}

/** The array of the items whose keys go from `from` to `to`. */
export function linesBetween(page: string, from: string, to: string): string {
  const texts = splitItems(page);
  return joinItems(texts.slice(...boundsOf(texts.length, (index) => keyOf(texts[index] as string), from, to)));
}

/** The array of the items that hold one of `needles`. It looks among the bytes, and decodes only what it finds. */
export function linesWith(page: Uint8Array, needles: string[]): string {
  const json = byteText(page);
  const lines = new Map<number, string>();
  for (const needle of needles.map((text) => byteText(utf8(JSON.stringify(text).slice(1, -1))))) {
    for (let at = json.indexOf(needle), end = json.indexOf("\n", at); at >= 0 && end >= 0; ) {
      const start = json.lastIndexOf("\n", at) + 2;
      lines.set(start, fromUtf8(page.subarray(start, end)));
      at = json.indexOf(needle, end);
      end = json.indexOf("\n", at);
    }
  }
  const inOrder = [...lines].sort(([a], [b]) => a - b);
  return `[${inOrder.map(([, line]) => line).join(",")}]`;
}

/** Sorted items' texts, with those of `changes` set by key or, with null, removed. */
export function withChanges(texts: string[], changes: [key: string, item: unknown][]): string[] {
  const keys: string[] = [];
  const keyAt = (index: number): string => (keys[index] ??= keyOf(texts[index] as string));
  const result: string[] = [];
  let next = 0;
  for (const [key, item] of changes.toSorted(([a], [b]) => (a < b ? -1 : 1))) {
    const low = next + bisect(texts.length - next, (index) => keyAt(next + index) < key);
    result.push(...texts.slice(next, low));
    if (item) result.push(JSON.stringify(item));
    next = low < texts.length && keyAt(low) === key ? low + 1 : low;
  }
  return result.concat(texts.slice(next));
}
