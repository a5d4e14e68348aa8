import { bisect } from "../util/bisect.ts";

const NOT_ASCII = /[^\0-\x7f]/;
/** Accents, and the vowel points of Hebrew and Arabic. Other scripts' marks make different letters, so they stay. */
const ACCENTS = /[\u0300-\u036f]|[\u0591-\u05bd]|[\u064b-\u065f]/g;
const PLAIN_LETTERS: Record<string, string> = {
  ß: "ss",
  æ: "ae",
  œ: "oe",
  ø: "o",
  ł: "l",
  đ: "d",
  ð: "d",
  ı: "i",
  ς: "σ",
  "’": "'",
};
const SPECIAL_LETTERS = /[ßæœøłđðıς’]/g;
const SNIPPET_BEFORE = 40;
const SNIPPET_LENGTH = 140;

function oneLine(text: string): string {
  return text.replace(/\s{2,}|[^\S ]/g, " ");
}

/** Text as search compares it: on one line, with no case and no accents. */
export function fold(text: string): string {
  if (!NOT_ASCII.test(text)) return oneLine(text).toLowerCase();
  return oneLine(text)
    .normalize("NFKD")
    .toLowerCase()
    .replace(ACCENTS, "")
    .replace(SPECIAL_LETTERS, (letter) => PLAIN_LETTERS[letter] as string)
    .normalize();
}

/** A query's words and "quoted phrases", folded. */
export function searchTerms(query: string): string[] {
  const terms = [...fold(query).matchAll(/"([^"]+)"|\S+/g)].map(([word, phrase]) => (phrase ?? word).trim());
  return [...new Set(terms)].filter(Boolean);
}

/** Folding changes lengths, so the place in the text as written is found by halving. */
function unfoldedOffset(line: string, offset: number): number {
  if (!NOT_ASCII.test(line)) return offset;
  return bisect(line.length, (end) => fold(line.slice(0, end)).length < offset);
}

/** The text as written, around the first of `terms` that it holds. */
export function snippetOf(text: string, terms: string[]): string {
  const line = oneLine(text).trim();
  if (line.length <= SNIPPET_LENGTH) return line;
  const folded = fold(line);
  const match = unfoldedOffset(line, terms.map((term) => folded.indexOf(term)).find((at) => at >= 0) ?? 0);
  let start = Math.max(0, match - SNIPPET_BEFORE);
  const space = line.indexOf(" ", start);
  if (start > 0 && space >= 0 && space < match) start = space + 1;
  const end = start + SNIPPET_LENGTH;
  const whole = line.slice(start, end).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, "");
  return `${start > 0 ? "…" : ""}${whole}${end < line.length ? "…" : ""}`;
}
