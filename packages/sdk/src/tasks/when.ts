import { fail, LAST_SECOND } from "@openmates/protocol";

const ISO = /^(\d{4})-(\d{2})-(\d{2})(?:[T ](\d{2}:\d{2}(?::\d{2}(?:\.\d+)?)?) ?(Z|[+-]\d{2}(?::?\d{2})?)?)?$/i;
/** As JSON output gives a time. */
const UNIX_SECONDS = /^1\d{9}$/;
const NUMBERS_ONLY =
  /(?<![\d:./-]|\bat )(\d{1,2})[./-](\d{1,2})(?:[./-]\d{2,4})?(?![\d:]|\s*(?:[ap]m|hours?|days?|weeks?)\b)/i;
const BARE_HOUR = /\bat (?:[1-9]|1[01])$/i;
const WEEKDAY = /\b(?:mon|tue|wed|thu|fri|sat|sun)/i;

const BARE_WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*$/i;
/** A time of day that stands before or after its day. */
const TIME = /(?:^|,? )((?:at )?(?:\d\d?(?:[:.]\d\d)? ?[ap]m|\d\d?:\d\d|noon)|at \d\d?)(?:$|,? (?:on )?)/;
const PERIOD = /^(?:this (?:week|month|quarter|year)|eow|end of (?:the |this |next )?week)$/;
const BACKWARD = /\b(?:last|past|ago|yesterday)\b/i;
/** As in `3d`. In a question about the past, that long ago. */
const SPAN = /^(\d{1,4}) ?([mhdw])$/;
const SPAN_SECONDS = { m: 60, h: 3600, d: 86_400, w: 604_800 };

function refuse(typed: string, reason: string): never {
  return fail(
    "USAGE",
    `"${typed}" ${reason}. Write a date such as 2027-03-14, 2027-03-14T17:00, tomorrow or "friday 5pm".`,
  );
}

function dayText(typed: string, date: Date): string {
  if (!(date.getFullYear() >= 1000 && date.getFullYear() <= 9999)) refuse(typed, "is too far away");
  return [date.getFullYear(), date.getMonth() + 1, date.getDate()].map((part) => `${part}`.padStart(2, "0")).join("-");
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
  if (text.length > 100) refuse(typed, "is not a date that can be read");
  const phrase = text.replace(/\s+/g, " ").replace(/^(?:due )?(?:by |on )?|(?<![ap]\.m)\.$/gi, "");
  return parseWords(typed, phrase, new Date(now * 1000), past);
}

async function parseWords(typed: string, text: string, now: Date, past: boolean): Promise<number | string> {
  const lower = text.toLowerCase();
  if (PERIOD.test(lower)) refuse(typed, "names no day");
  const [, time] = TIME.exec(lower) ?? [];
  const dayWords = lower.replace(TIME, "");
  // With a time, today's weekday may have passed, and the library knows that.
  const isCounted = lower !== "now" && !(time && !past && BARE_WEEKDAY.test(dayWords));
  const day = isCounted && (await import("./relative-day.ts")).relativeDay(dayWords, now, past);
  if (day && !time) return dayText(typed, day);
  const words = day ? `${dayText(typed, day)} ${time?.replace(/^(at )?/, "at ")}` : text;
  const forwardDate = !past && !BACKWARD.test(text);
  const { casual } = await import("chrono-node/en");
  const [found] = casual.parse(words, now, { forwardDate });
  if (found?.text.length !== words.length || found.end) refuse(typed, "is not a date that can be read");
  const isRelative = found.tags().has("result/relativeDate");
  if (!isRelative && found.start.isCertain("month") && !found.start.isCertain("day")) refuse(typed, "names no day");
  if (BARE_HOUR.test(words) && !/noon|night|morning|evening/i.test(text)) refuse(typed, "is ambiguous: add am or pm");
  if (/midnight/i.test(text) && WEEKDAY.test(text)) refuse(typed, "is ambiguous: a day starts and ends at midnight");
  const hasTime = found.start.isCertain("hour") || /noon|night|morning|evening/i.test(text);
  // The library takes a day for its noon, and in the afternoon would put today's date a year ahead.
  const morning = new Date(now.getFullYear(), now.getMonth(), now.getDate());
  const { start } = (!hasTime && casual.parse(words, morning, { forwardDate })[0]) || found;
  const date = start.date();
  const namesBoth = start.isCertain("weekday") && start.isCertain("day") && !start.isCertain("timezoneOffset");
  if (namesBoth && start.get("weekday") !== date.getDay()) refuse(typed, "names a weekday that this day is not");
  const named = dayText(typed, date);
  return hasTime ? Math.floor(date.getTime() / 1000) : named;
}

const startOf = (when: number | string): number =>
  typeof when === "number" ? when : Date.parse(`${when}T00:00:00`) / 1000;

/** As `parseWhen`, where a day means its local midnight. Today's has passed, so its weekday means next week's. */
export async function parseInstant(typed: string | number, now: number): Promise<number> {
  const isWeekday = typeof typed === "string" && BARE_WEEKDAY.test(typed.trim());
  const start = startOf(await parseWhen(typed, now));
  return isWeekday && start <= now ? startOf(await parseWhen("next week", now)) : start;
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
