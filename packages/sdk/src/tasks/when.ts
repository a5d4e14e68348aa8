import { fail, LAST_SECOND } from "@openmates/protocol";

const ISO = /^(\d{4})-(\d{2})-(\d{2})(?:[T ](\d{2}:\d{2}(?::\d{2}(?:\.\d+)?)?) ?(Z|[+-]\d{2}(?::?\d{2})?)?)?$/i;
/** As JSON output gives a time. */
const UNIX_SECONDS = /^1\d{9}$/;
const NUMBERS_ONLY =
  /(?<![\d:./-]|\bat )(\d{1,2})[./-](\d{1,2})(?:[./-]\d{2,4})?(?![\d:]|\s*(?:[ap]m|hours?|days?|weeks?)\b)/i;
const BARE_HOUR = /\bat (?:[1-9]|1[01])$/i;
const WEEKDAY = /\b(?:mon|tue|wed|thu|fri|sat|sun)/i;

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
export async function parseWhen(typed: string | number, now: number): Promise<number | string> {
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
  const { casual } = await import("chrono-node/en");
  const [found] = text.length > 100 ? [] : casual.parse(text, new Date(now * 1000), { forwardDate: true });
  if (found?.text.length !== text.length || found.end) refuse(typed, "is not a date that can be read");
  if (found.start.isCertain("month") && !found.start.isCertain("day")) refuse(typed, "names no day");
  if (BARE_HOUR.test(text) && !/noon|night|morning|evening/i.test(text)) refuse(typed, "is ambiguous: add am or pm");
  if (/midnight/i.test(text) && WEEKDAY.test(text)) refuse(typed, "is ambiguous: a day starts and ends at midnight");
  const date = found.start.date();
  const namesBoth =
    found.start.isCertain("weekday") && found.start.isCertain("day") && !found.start.isCertain("timezoneOffset");
  if (namesBoth && found.start.get("weekday") !== date.getDay()) refuse(typed, "names a weekday that this day is not");
  const hasTime = found.start.isCertain("hour") || /noon|night|morning|evening/i.test(text);
  return hasTime ? Math.floor(date.getTime() / 1000) : dayText(date.getFullYear(), date.getMonth() + 1, date.getDate());
}

/** As `parseWhen`, where a day means its local midnight. */
export async function parseInstant(typed: string | number, now: number): Promise<number> {
  const when = await parseWhen(typed, now);
  return typeof when === "number" ? when : Date.parse(`${when}T00:00:00`) / 1000;
}
