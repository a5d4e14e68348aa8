import { fail, retryWith } from "@openmates/sdk";
import { nextTime } from "./cron.ts";
import { parseTimeOfDay } from "./time-of-day.ts";

const DAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/** When a schedule repeats, in the words that create and edit take. */
export interface Rhythm {
  /** How often. */
  every?: "hourly" | "daily" | "weekdays" | "weekly";
  /** The time of day, or for an hourly one the minute, such as `:15`. */
  at?: string;
  /** The days of a weekly one. */
  on?: string[];
}

const twoDigits = (text: string): string => text.padStart(2, "0");

/** The words that a pattern could have been made from. */
export function rhythmOf(cron: string | undefined): Rhythm {
  const [, minute, hour, days] = /^(\d+) (\d+|\*) \* \* (\*|1-5|[0-6](?:,[0-6])*)$/.exec(cron ?? "") ?? [];
  if (!minute || !hour || !days) return {};
  if (hour === "*") return days === "*" ? { every: "hourly", at: `:${twoDigits(minute)}` } : {};
  const at = `${twoDigits(hour)}:${twoDigits(minute)}`;
  if (days === "*" || days === "1-5") return { every: days === "*" ? "daily" : "weekdays", at };
  return { every: "weekly", at, on: days.split(",").map((day) => DAYS[Number(day)] as string) };
}

export function inWords(cron: string): string {
  const { every, at, on } = rhythmOf(cron);
  return every ? `${on?.map((day) => `${day}s`).join(", ") ?? every} at ${at}` : `cron ${cron}`;
}

function parseClock(typed: string): string {
  const time = parseTimeOfDay(typed);
  // On a chosen day, 24:00 would come a day before it was meant.
  if (!time || typed.trim().startsWith("24"))
    fail("USAGE", `"${typed}" is not a time of day. Write one such as 09:00, 17:30 or 5pm.`);
  return `${time.minute} ${time.hour}`;
}

function parseMinute(typed: string): number {
  const [, minute] = /^:?([0-5]?\d)$/.exec(typed.trim()) ?? [];
  return Number(minute ?? fail("USAGE", `An hourly schedule takes a minute such as :15, not "${typed}".`));
}

function parseDay(typed: string): number {
  const word = typed.trim().toLowerCase();
  const day = DAYS.findIndex((name) => word.length >= 3 && `${name.toLowerCase()}s`.startsWith(word));
  return day >= 0 ? day : fail("USAGE", `"${typed}" is not a day of the week.`);
}

/** @param before - The pattern that is being edited, which supplies what is not given. */
export function cronFromWords(given: Rhythm, before: string | undefined): string {
  const kept = rhythmOf(before);
  if (before && !kept.every && !given.every) {
    const advice = retryWith("For a rhythm", { every: null });
    fail("USAGE", "This schedule has a cron pattern. Give a new pattern, or a rhythm.", advice);
  }
  const every = given.every ?? (given.on ? "weekly" : (kept.every ?? "daily"));
  const at = given.at ?? ((every === "hourly") === (kept.every === "hourly") ? kept.at : undefined);
  if (given.on && every !== "weekly") fail("USAGE", "on is only for a weekly schedule.", { field: "on" });
  if (every === "hourly") return `${parseMinute(at ?? "0")} * * * *`;
  const days = (given.on ?? kept.on ?? ["Monday"]).flatMap((typed) => typed.split(",")).map(parseDay);
  const weekly = [...new Set(days)].sort().join(",");
  return `${parseClock(at ?? "09:00")} * * ${{ daily: "*", weekdays: "1-5", weekly }[every]}`;
}

export const CRON_PATTERN = /^[\w*,/#+-]{1,200}( [\w*,/#+-]{1,200}){4}$/;

export function parseCron(typed: string, now: number): string {
  const cron = typed.trim().split(/\s+/).join(" ");
  const refuse = (why: string): never =>
    fail("USAGE", `"${typed}" ${why}. A pattern is minute, hour, day, month and weekday, such as "30 9 * * 1-5".`);
  if (!CRON_PATTERN.test(cron)) refuse("does not have five fields");
  let next: number | undefined;
  try {
    next = nextTime({ cron, zone: "UTC" }, now);
  } catch (error) {
    refuse(`is not a cron pattern (${(error as Error).message.replace("CronPattern: ", "")})`);
  }
  return next === undefined ? refuse("never comes") : cron;
}
