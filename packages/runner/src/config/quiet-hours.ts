import { parseTimeOfDay } from "@openmates/automation/time/time-of-day";
import type { QuietHours } from "@openmates/automation/types";
import { fail, parseZone, suggest } from "@openmates/sdk";

const LONGEST_DAY_MINUTES = 26 * 60;

function parseTime(typed: string): string | undefined {
  const time = parseTimeOfDay(typed);
  return time && [time.hour, time.minute].map((part) => String(part).padStart(2, "0")).join(":");
}

const clockIn = (timeZone: string | undefined): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat("en-GB", { timeZone, hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

/** Takes `22:00-07:00` or `10pm to 7am`, then perhaps a time zone. Null for `none`. */
export function parseQuietHours(typed: string): QuietHours | null {
  if (/^(none|off|)$/i.test(typed.trim())) return null;
  const [, times = typed, zone] = /^(.*?)\s+((?![ap]m$)[A-Za-z][\w/+-]+)$/i.exec(typed.trim()) ?? [];
  const parts = times.split(/[-–]|\bto\b/);
  const [from, to] = parts.map(parseTime);
  if (!from || !to || parts.length > 2)
    fail("USAGE", 'Give quiet hours as 22:00-07:00, as "22:00-07:00 Europe/Berlin", or as none.');
  if (from === to) fail("USAGE", "Quiet hours cannot end when they begin.", suggest("To stop all work", "runner.stop"));
  return { from, to, time_zone: zone ? parseZone(zone) : null };
}

/** When the quiet hours that hold at `now` end. It goes by the wall clock, so it follows daylight saving. */
export function quietUntil({ from, to, time_zone }: QuietHours, now: number): number | undefined {
  const clock = clockIn(time_zone ?? undefined);
  const start = now - (now % 60);
  for (let minute = 0; minute <= LONGEST_DAY_MINUTES; minute++) {
    const time = clock.format((start + 60 * minute) * 1000);
    const quiet = from < to ? time >= from && time < to : time >= from || time < to;
    if (!quiet) return minute === 0 ? undefined : start + 60 * minute;
  }
  return start + 60 * LONGEST_DAY_MINUTES;
}
