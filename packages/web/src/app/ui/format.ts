export { unhidden } from "@openmates/protocol/invisible";

const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;

const THIS_YEAR = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const OTHER_YEAR = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", year: "numeric" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const HALF_YEAR = 180 * DAY;

export const now = (): number => Date.now() / 1000;

/** All times are Unix seconds, and another member's clock may give one that is out of range. */
export function day(time: number): string {
  const date = new Date(time * 1000);
  if (Number.isNaN(date.getTime())) return "an unknown day";
  return (Math.abs(time - now()) < HALF_YEAR ? THIS_YEAR : OTHER_YEAR).format(date);
}

export function dayAndTime(time: number): string {
  const date = new Date(time * 1000);
  return Number.isNaN(date.getTime()) ? day(time) : `${day(time)}, ${CLOCK.format(date)}`;
}

export function span(seconds: number): string {
  if (seconds < MINUTE) return `${Math.max(0, Math.floor(seconds))}s`;
  if (seconds < HOUR) return `${Math.floor(seconds / MINUTE)}m`;
  return seconds < DAY ? `${Math.floor(seconds / HOUR)}h` : `${Math.floor(seconds / DAY)}d`;
}

export function ago(time: number): string {
  const passed = now() - time;
  // Another clock may be some minutes ahead. A time further off is not recent.
  if (passed < -HOUR) return day(time);
  return passed < MINUTE ? "just now" : passed < 7 * DAY ? `${span(passed)} ago` : day(time);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

export function bytes(size: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(1, size)) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB"][power]}`;
}

/** `needs_user_input` as "Needs user input". */
export function inWords(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
}

/** Joins the parts that are not empty with dots. */
export function dotted(...parts: (string | false | null | undefined | 0)[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** The same colour for the same name. */
export function hueOf(name: string): number {
  let hash = 0;
  for (const character of name.toLowerCase()) hash = Math.imul(hash ^ (character.codePointAt(0) ?? 0), 0x9e3779b1);
  return (hash >>> 8) % 360;
}
