import { fail, LAST_SECOND } from "@openmates/protocol";

const ISO = /^(\d{4})-(\d{2})-(\d{2})(?:[T ](\d{2}:\d{2}(?::\d{2}(?:\.\d+)?)?) ?(Z|[+-]\d{2}(?::?\d{2})?)?)?$/i;
/** As JSON output gives a time. */
const UNIX_SECONDS = /^1\d{9}$/;
const NUMBERS_ONLY =
  /(?<![\d:./-]|\bat )(\d{1,2})[./-](\d{1,2})(?:[./-]\d{2,4})?(?![\d:]|\s*(?:[ap]m|hours?|days?|weeks?)\b)/i;
const BARE_HOUR = /\bat (?:[1-9]|1[01])$/i;
const WEEKDAY = /\b(?:mon|tue|wed|thu|fri|sat|sun)/i;

const BARE_WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*$/i;
const WHOLE_MONTHS = /^(?:in |next |last )?(?:\d+ |an? |[a-z]+ )?(?:month|year)s?(?: ago| from now)?$/i;
const BACKWARD = /\b(?:last|past|ago|yesterday)\b/i;
/** As in `3d`. In a question about the past, that long ago. */
const SPAN = /^(\d{1,4}) ?([mhdw])$/;
const SPAN_SECONDS = { m: 60, h: 3600, d: 86_400, w: 604_800 };

const weekdayOf = (now: number): string => new Date(now * 1000).toDateString().slice(0, 3).toLowerCase();

function refuse(typed: string, reason: string): never {
  return fail(
    "USAGE",
    `"${typed}" ${reason}. Write a date such as 2027-03-14, 2027-03-14T17:00, tomorrow or "friday 5pm".`,
  );
}

function dayText(year: number, month: number, day: number): string {
  return [String(year).padStart(4, "0"), String(month).padStart(2, "0"), String(day).padStart(2, "0")].join("-");
}

function parseIso(typed: string, [, year, month, day, time, zone]: RegExpExecArray): number | string {
  const date = `${year}-${month}-${day}`;
  const midnight = new Date(`${date}T00:00:00Z`);
  if (Number.isNaN(midnight.getTime()) || !midnight.toISOString().startsWith(date))
    refuse(typed, "is no day of the calendar");
  if (!time) return date;
  const offset = zone?.length === 3 ? `${zone}:00` : (zone ?? "");
  const instant = Date.parse(`${date}T${time}${offset.toUpperCase()}`);
  return Number.isNaN(instant) ? refuse(typed, "is no time of day") : Math.floor(instant / 1000);
}

/** Unix seconds or, for a day with no time, `YYYY-MM-DD`. Words and times with no zone are read in the local one. */
export async function parseWhen(typed: string | number, now: number, { past = false } = {}): Promise<number | string> {
  if (typeof typed === "number") {
    return typed > LAST_SECOND
      ? refuse(String(typed), "is too large for Unix seconds, and may be milliseconds")
      : typed;
  }
  const text = typed.trim();
  if (UNIX_SECONDS.test(text)) return Number(text);
  const iso = ISO.exec(text);
  if (iso) return parseIso(typed, iso);
  const [, first, second] = NUMBERS_ONLY.exec(text)?.map(Number) ?? [];
  if (first && second && first !== second && first <= 12 && second <= 12) {
    refuse(typed, "is ambiguous: either number could be the month");
  }
  if (/^\d{4}[./-](1[3-9]|[23]\d)[./-]/.test(text)) refuse(typed, "is no day of the calendar");
  // A bare weekday, which the library takes to be the nearest one, is the last one in a question about the past.
  const isPastDay = past && BARE_WEEKDAY.test(text) && !text.toLowerCase().startsWith(weekdayOf(now));
  const words = isPastDay ? `last ${text}` : text;
  const forwardDate = !past && !BACKWARD.test(text);
  const { casual } = await import("chrono-node/en");
  const [found] = text.length > 100 ? [] : casual.parse(words, new Date(now * 1000), { forwardDate });
  if (found?.text.length !== words.length || found.end) refuse(typed, "is not a date that can be read");
  const isRelative = found.tags().has("result/relativeDate");
  if (!isRelative && found.start.isCertain("month") && !found.start.isCertain("day")) refuse(typed, "names no day");
  if (BARE_HOUR.test(text) && !/noon|night|morning|evening/i.test(text)) refuse(typed, "is ambiguous: add am or pm");
  if (/midnight/i.test(text) && WEEKDAY.test(text)) refuse(typed, "is ambiguous: a day starts and ends at midnight");
  const date = found.start.date();
  // The library runs over from a month that is too short into the next.
  if (WHOLE_MONTHS.test(text) && date.getDate() !== new Date(now * 1000).getDate()) date.setDate(0);
  const namesBoth =
    found.start.isCertain("weekday") && found.start.isCertain("day") && !found.start.isCertain("timezoneOffset");
  if (namesBoth && found.start.get("weekday") !== date.getDay()) refuse(typed, "names a weekday that this day is not");
  const hasTime = found.start.isCertain("hour") || /noon|night|morning|evening/i.test(text);
  return hasTime ? Math.floor(date.getTime() / 1000) : dayText(date.getFullYear(), date.getMonth() + 1, date.getDate());
}

const startOf = (when: number | string): number =>
  typeof when === "number" ? when : Date.parse(`${when}T00:00:00`) / 1000;

/** As `parseWhen`, where a day means its local midnight. */
export async function parseInstant(typed: string | number, now: number): Promise<number> {
  return startOf(await parseWhen(typed, now));
}

/** As `parseInstant`, for "since": `monday` is the last one, and `3d` is three days ago. */
export async function parsePast(typed: string | number, now: number): Promise<number> {
  const word = String(typed).trim().toLowerCase();
  const [, count, unit] = SPAN.exec(word) ?? [];
  if (count) return now - Number(count) * SPAN_SECONDS[unit as keyof typeof SPAN_SECONDS];
  // The two commonest words, without loading the library.
  const back = ["today", "yesterday"].indexOf(word);
  const day = new Date(now * 1000);
  if (back >= 0) return new Date(day.getFullYear(), day.getMonth(), day.getDate() - back).getTime() / 1000;
  const since = startOf(await parseWhen(typed, now, { past: true }));
  return since > now
    ? fail("USAGE", `"${typed}" is in the future. Write a past time, such as yesterday, monday or 3d.`)
    : since;
}
