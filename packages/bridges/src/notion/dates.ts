// A date property is a day, a time or a range of either. A range is due at its end.
import type { PageObjectResponse } from "@notionhq/client";
import { DateTime } from "luxon";
import { ServiceFault } from "../tracker/requests.ts";
import type { Fields } from "../tracker/service.ts";

export type DateValue = Extract<PageObjectResponse["properties"][string], { type: "date" }>["date"];

const hasTime = (text: string): boolean => text.includes("T");

/** With a `time_zone`, a time has no offset of its own. */
const timeIn = (text: string, date: DateValue): DateTime =>
  DateTime.fromISO(text, { zone: date?.time_zone ?? "utc", setZone: !date?.time_zone });

export function dueOf(date: DateValue): Fields["due"] {
  const text = date?.end ?? date?.start ?? null;
  return text && hasTime(text) ? Math.floor(timeIn(text, date).toSeconds()) : text;
}

/** A range keeps its start, and its end stays a day or a time as the start is. */
export function withDue(date: DateValue, due: Fields["due"]): DateValue {
  const time_zone = date?.time_zone ?? null;
  const written = (time: DateTime) => time.setZone(time_zone ?? "utc").toISO({ includeOffset: !time_zone }) as string;
  if (!date?.end) {
    if (typeof due === "number") return { start: written(DateTime.fromSeconds(due)), end: null, time_zone };
    return due === null ? null : { start: due, end: null, time_zone: null };
  }
  if (due !== null) {
    const time = typeof due === "number" ? DateTime.fromSeconds(due) : timeIn(due + date.end.slice(10), date);
    const isTimed = hasTime(date.start);
    const end = isTimed ? written(time) : (time.toISODate() as string);
    if (timeIn(end, date) >= timeIn(date.start, date))
      return { start: isTimed ? written(timeIn(date.start, date)) : date.start, end, time_zone };
  }
  throw new ServiceFault(
    "refused",
    `Its date is a range from ${date.start.slice(0, 10)}, and this due date would destroy that start. Edit it in Notion.`,
  );
}
