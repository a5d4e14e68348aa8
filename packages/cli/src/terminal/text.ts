import { INVISIBLE } from "@openmates/host";

/**
 * Most text stays within these ranges, in which nothing is invisible, and is spared Unicode's tables. With more than
 * 16 ranges V8 takes several times as long.
 */
const UNUSUAL =
  /[^ -~\u00a0-\u00ac\u00ae-\u02ff\u0370-\u05ff\u0606-\u061b\u061d-\u06dc\u0900-\u115e\u1e00-\u200a\u2010-\u2027\u202f-\u205f\u2070-\u3163\u3165-\ud7ff\ud83c-\ud83e\udc00-\udfff\uff00-\uff9f]/;
const CONTROL_PICTURES = 0x2400;

/** A letter of the scripts from Hebrew on, many of which are written with joiners, selectors and direction marks. */
const LETTER = `(?![\\0-\\u058f]|${INVISIBLE})[\\p{L}\\p{M}]`;
/** Invisible characters that an emoji or a script needs, and that are left alone. */
const NEEDED = [
  "(?<=\\p{Emoji})[\\ufe0e\\ufe0f]",
  "(?<=\\p{Extended_Pictographic}[\\ufe0f\\p{Emoji_Modifier}]?)\\u200d(?=\\p{Extended_Pictographic})",
  // The flags of England, Scotland and Wales.
  "(?<=\\u{1f3f4})\\u{e0067}\\u{e0062}[\\u{e0061}-\\u{e007a}]{3}\\u{e007f}",
  `(?<=${LETTER})[\\u061c\\u180b-\\u180f\\u200b-\\u200f\\p{Variation_Selector}]`,
  `[\\u0600-\\u0605\\u06dd]|[\\u061c\\u200e\\u200f](?=${LETTER})`,
].join("|");

const UNUSUAL_IN_BLOCK = new RegExp(UNUSUAL.source.replace("^", "^\\t\\n"));

let invisible: RegExp | undefined;

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;

function visible(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x20 ? String.fromCharCode(CONTROL_PICTURES + code) : character.split("").map(escaped).join("");
}

/** Spells out controls and invisible characters, but for line breaks, tabs, and what emoji and scripts need. */
function safe(text: string): string {
  if (!UNUSUAL_IN_BLOCK.test(text)) return text;
  invisible ??= new RegExp(`(?![ -~])(?=${INVISIBLE})(?:([\\n\\t]|${NEEDED})|.)`, "gsu");
  return text.replace(invisible, (character, kept) => kept ?? visible(character));
}

/** Stored text on one line, unable to move the cursor, send an escape sequence or hide words. */
export function line(text: string): string {
  return UNUSUAL.test(text) ? safe(text).replace(/[\n\t]/g, " ") : text;
}

/** As `line`, but it keeps line breaks and tabs, and indents each line. */
export function block(text: string, indent = ""): string {
  return indent + safe(text.replaceAll("\r\n", "\n")).replaceAll("\n", `\n${indent}`);
}

/** JSON of the same value, with what JSON leaves bare escaped too. */
export const terminalJson: (json: string) => string = safe;

type Part = string | string[] | false | null | undefined;

/** The parts that are not empty, one under the other. */
export const lines = (...parts: Part[]): string => parts.flat().filter(Boolean).join("\n");
/** As `lines`, with a blank line between them. */
export const paragraphs = (...parts: Part[]): string => parts.flat().filter(Boolean).join("\n\n");

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : nouns}`;
}

/** With commas between the thousands. */
export const grouped = (count: number | null): string => count?.toLocaleString("en") ?? "-";

export function fileSize(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}iB`;
}

const twoDigits = (number: number): string => String(number).padStart(2, "0");

/** `YYYY-MM-DD` in the local zone. `Intl` is slow to start. */
export function localDay(seconds: number): string {
  const date = new Date(seconds * 1000);
  return `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

export function localTime(seconds: number): string {
  const date = new Date(seconds * 1000);
  return `${localDay(seconds)} ${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

/** Labels and values, lined up. Pairs with no value are left out. Values must be safe already. */
export function details(pairs: [label: string, value: string | null | undefined | false][]): string {
  const shown = pairs.filter((pair): pair is [string, string] => !!pair[1]);
  const width = Math.max(...shown.map(([label]) => label.length)) + 2;
  return shown
    .map(([label, value]) => label.padEnd(width) + value.replaceAll("\n", `\n${" ".repeat(width)}`))
    .join("\n");
}
