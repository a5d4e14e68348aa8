import { Cron } from "croner";
import { offsetAt, offsetsAround } from "./zone.ts";

export interface Timing {
  cron: string;
  zone: string;
}

const patterns = new Map<string, Cron>();

/** Croner matches clock readings, written as if in UTC. What a zone makes of a reading is decided here. */
function nextReading(cron: string, after: number): number | undefined {
  const pattern = patterns.get(cron) ?? new Cron(cron, { utcOffset: 0, mode: "5-part" });
  patterns.set(cron, pattern);
  const next = pattern.nextRun(new Date(after * 1000));
  return next ? next.getTime() / 1000 : undefined;
}

/**
 * The first time after `after`, in Unix seconds. A reading that the clocks skip comes as much later as they jumped.
 * One that they show twice counts the first time, and both times in a pattern for every hour. Throws on a bad pattern.
 */
export function nextTime({ cron, zone }: Timing, after: number): number | undefined {
  const everyHour = /^\S+ (\*|0-23)(\/1)? /.test(cron);
  let best: number | undefined;
  let reading = nextReading(cron, after + Math.min(...offsetsAround(zone, after)));
  for (; reading !== undefined; reading = nextReading(cron, reading)) {
    const [clock, [earlier, later]] = [reading, offsetsAround(zone, reading)];
    const offsets =
      earlier === later ? [] : [earlier, later].filter((offset) => offsetAt(zone, clock - offset) === offset);
    for (const offset of everyHour && offsets.length > 0 ? offsets : [offsets[0] ?? earlier]) {
      if (clock - offset > after) best = Math.min(best ?? Infinity, clock - offset);
    }
    if (best !== undefined && clock - Math.max(earlier, later) >= best) break;
  }
  return best;
}

export function nextTimes(timing: Timing, after: number, count: number): number[] {
  const times: number[] = [];
  while (times.length < count) {
    const next = nextTime(timing, times.at(-1) ?? after);
    if (next === undefined) break;
    times.push(next);
  }
  return times;
}

/** The last time after `after` that has come, or else the next one. However many were missed, a binary search finds it. */
export function pendingTime(timing: Timing, after: number, now: number): number | undefined {
  let last = nextTime(timing, after);
  for (let end = now; last !== undefined && last < end; ) {
    const middle = end - last < 3600 ? last : Math.floor((last + end) / 2);
    const next = nextTime(timing, middle);
    if (next !== undefined && next <= now) last = next;
    else end = middle;
  }
  return last;
}
