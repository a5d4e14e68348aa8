const DAY = 86_400;
const MOST_REMEMBERED = 10_000;

const offsetsByDay = new Map<string, [number, number]>();
const formats = new Map<string, Intl.DateTimeFormat>();

function formatFor(zone: string): Intl.DateTimeFormat {
  const format = formats.get(zone) ?? new Intl.DateTimeFormat("en-US", { timeZone: zone, timeZoneName: "longOffset" });
  formats.set(zone, format);
  return format;
}

/** How many seconds the zone's clocks are ahead of UTC at `time`. */
export function offsetAt(zone: string, time: number): number {
  const [, sign, hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(formatFor(zone).format(time * 1000)) ?? [];
  return (sign === "-" ? -1 : 1) * (Number(hours) * 3600 + Number(minutes) * 60);
}

/** The offsets a day or two before and after `time`. They differ only near a change of the clocks. */
export function offsetsAround(zone: string, time: number): [before: number, after: number] {
  const day = Math.floor(time / DAY);
  const key = `${zone} ${day}`;
  if (offsetsByDay.size > MOST_REMEMBERED) offsetsByDay.clear();
  const offsets = offsetsByDay.get(key) ?? [offsetAt(zone, (day - 1) * DAY), offsetAt(zone, (day + 2) * DAY)];
  offsetsByDay.set(key, offsets);
  return offsets;
}

/** `YYYY-MM-DD` in the zone, `days` after `time`. */
export function dayIn(zone: string, time: number, days: number): string {
  return new Date((time + offsetAt(zone, time) + days * DAY) * 1000).toISOString().slice(0, 10);
}
