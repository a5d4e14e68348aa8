import { LAST_SECOND, parseZone, retryWith } from "@openmates/sdk";
import { DateTime, Info, type Zone } from "luxon";
import type { Warnings } from "../text/warnings.ts";
import { badRecord, quoted, type When } from "./record.ts";

export type DateOrder = "dmy" | "mdy";

/** A date as it was written. */
export interface Written {
  day: string;
  /** Seconds since midnight. */
  clock?: number;
  /** Seconds ahead of UTC. */
  offset?: number;
}

const LONGEST_DATE = 100;
const COMPACT = /^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)/;
const CLOCK =
  /(?:T|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?\(?(Z|UTC|GMT)?(?:([+-])(\d\d?):?(\d\d)?)?\)?(?: \(.*\))?$/i;
const NUMERIC_DAY = /^(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)\b/;
const WEEKDAY = /^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? /i;
const DAY_FORMATS = ["yyyy M d", "d MMM yy", "d MMMM yy", "MMM d yy", "MMMM d yy", "yyyy MMM d", "yyyyMMdd"];

/** Reads the dates of one source. It never guesses between day and month. */
export class Dates {
  readonly #warnings: Warnings;
  readonly #zone: Zone;
  readonly #zoneGiven: boolean;
  readonly #days = new Map<string, string | undefined>();
  #order: DateOrder | undefined;

  constructor(warnings: Warnings, options: { dateOrder?: DateOrder; timeZone?: string }) {
    this.#warnings = warnings;
    this.#order = options.dateOrder;
    this.#zoneGiven = options.timeZone !== undefined;
    const zone = Info.normalizeZone(options.timeZone ?? "system");
    // An offset such as UTC+2 needs no checking. A name does.
    this.#zone = zone.type === "iana" ? Info.normalizeZone(parseZone(options.timeZone)) : zone;
  }

  /** Settles the order of day and month where the source's own dates allow only one. */
  learnOrder(texts: Iterable<string>): void {
    if (this.#order) return;
    const seen = new Set<DateOrder>();
    for (const text of texts) {
      const match = NUMERIC_DAY.exec(text.trim());
      if (Number(match?.[1]) > 12) seen.add("dmy");
      if (Number(match?.[3]) > 12) seen.add("mdy");
    }
    if (seen.size === 1) [this.#order] = seen;
  }

  /** Undefined for text that is not a whole date. */
  read(value: string, place: string, locale = "en"): Written | undefined {
    if (value.length > LONGEST_DATE) return undefined;
    let text = value.normalize("NFKC").replace(COMPACT, "$1-$2-$3T$4:$5:$6");
    if (/^(\d{9,10}|\d{12,13})$/.test(text))
      text = new Date(Number(text) * (text.length > 10 ? 1 : 1000)).toISOString();
    const time = CLOCK.exec(text);
    const dayText = time ? text.slice(0, time.index) : text;
    if (!this.#days.has(dayText)) this.#days.set(dayText, this.#day(dayText, place, locale));
    const day = this.#days.get(dayText);
    if (!day || !time) return day ? { day } : undefined;

    const [, hourText, minute, second = 0, half, utc, sign, offsetHours, offsetMinutes = 0] = time;
    if (Number(hourText) > (half ? 12 : 23) || Number(minute) > 59 || Number(second) > 60) return undefined;
    const hour = half ? (Number(hourText) % 12) + (half.toLowerCase() === "p" ? 12 : 0) : Number(hourText);
    const clock = hour * 3600 + Number(minute) * 60 + Number(second);
    const ahead = Number(offsetHours) * 3600 + Number(offsetMinutes) * 60;
    return { day, clock, offset: sign ? (sign === "-" ? -ahead : ahead) : utc ? 0 : undefined };
  }

  /** @param zone - The zone that the source keeps its times in, where that is known. */
  instant({ day, clock, offset }: Written, place: string, zone?: string): number {
    const wall = Date.parse(day) / 1000 + (clock ?? 0);
    let seconds = wall - (offset ?? 0);
    if (offset === undefined && zone !== "utc") {
      const known = zone !== undefined && Info.isValidIANAZone(zone);
      if (!known && !this.#zoneGiven && clock !== undefined) {
        this.#warnings.add(
          "Times without a zone were read in this computer's. If that is wrong, give the import a time zone",
        );
      }
      const local = DateTime.fromSeconds(wall, { zone: "utc" });
      seconds = local.setZone(known ? zone : this.#zone, { keepLocalTime: true }).toSeconds();
    }
    return seconds >= 0 && seconds <= LAST_SECOND ? seconds : badRecord(place, `the date ${day} is out of range.`);
  }

  /** The day that begins at this instant, for sources that write a day as its local midnight. */
  dayOrInstant(seconds: number): When {
    const local = DateTime.fromSeconds(seconds, { zone: this.#zone });
    return local.equals(local.startOf("day")) ? (local.toISODate() ?? seconds) : seconds;
  }

  #day(text: string, place: string, locale: string): string | undefined {
    const words = text
      .replace(WEEKDAY, "")
      .replace(/(\d)(st|nd|rd|th)\b/, "$1")
      .replace(/\bsept\b/i, "Sep")
      .replace(/[\s,./-]+/g, " ")
      .trim();
    const numeric = NUMERIC_DAY.exec(text);
    for (const format of numeric ? [this.#numericFormat(numeric, place)] : DAY_FORMATS) {
      for (const language of new Set(["en", locale])) {
        const parsed = DateTime.fromFormat(words, format, { zone: "utc", locale: language });
        if (parsed.isValid) return parsed.toISODate();
      }
    }
    return undefined;
  }

  #numericFormat([text, first, separator, second]: RegExpExecArray, place: string): string {
    // Nobody writes the month first with dots.
    const order = this.#order ?? (separator === "." || Number(first) === Number(second) ? "dmy" : undefined);
    if (order) return order === "dmy" ? "d M yy" : "M d yy";
    if (Number(first) > 12) return "d M yy";
    if (Number(second) > 12) return "M d yy";
    const problem = `the date ${quoted(text)} is ambiguous.`;
    return badRecord(place, problem, retryWith("To say whether it is dmy or mdy", { dateOrder: null }));
  }
}
