// How clients and the relay live with a clock that may be wrong. All times are Unix seconds.

const DAY = 24 * 60 * 60;

/** How far a device's clock may be from the relay's. */
export const MOST_SKEW_SECONDS = 300;
/** How long a clock must run on from a leap before the leap is believed. */
const DOUBT_SECONDS = DAY;

/** Whether no device that a relay serves could have read `time` yet. Its clock was wrong, or this one is. */
export const isFuture = (time: number, now: number): boolean => time > now + 2 * MOST_SKEW_SECONDS;

/** Whether a wait of at most `longest` is still on. One with more than that left was set by another clock. */
export const stillWaits = (until: number, now: number, longest: number): boolean =>
  now < until && until - now <= longest;

/** A length of time in words, such as "3 hours", and at least a minute. */
export function roughDuration(seconds: number): string {
  const minutes = Math.max(1, Math.round(seconds / 60));
  if (minutes === 1) return "1 minute";
  if (minutes < 120) return `${minutes} minutes`;
  return minutes < 2880 ? `${Math.round(minutes / 60)} hours` : `${Math.round(seconds / DAY)} days`;
}

/** What is kept of a clock between two readings. */
export interface ClockRecord {
  last: number;
  /** A leap forward that is not believed yet. */
  leap?: { from: number; to: number };
}

/** Adds a reading. A step of more than `longestStep` is a leap: the computer was off, or its clock is wrong. */
export function withReading(record: ClockRecord | undefined, now: number, longestStep: number): ClockRecord {
  const { last = now, leap } = record ?? {};
  if (leap && Math.abs(now - leap.to) < DOUBT_SECONDS) return { last: now, leap };
  return now - last > longestStep ? { last: now, leap: { from: last, to: now } } : { last: now };
}

/** The last reading, less a leap that is in doubt. Whatever cannot be undone goes by this time. */
export const settledTime = ({ last, leap }: ClockRecord): number => (leap ? last - (leap.to - leap.from) : last);
