// Counts days on a plain calendar. The date library runs over the end of a short month, and slips an hour when the
// clocks change between now and the day that is meant.

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const COUNTS = "zero one two three four five six seven eight nine ten eleven twelve".split(" ");
const UNITS: [name: RegExp, kind: "days" | "workdays" | "months", size: number][] = [
  [/^(d|days?)$/, "days", 1],
  [/^(w|wks?|weeks?)$/, "days", 7],
  [/^fortnights?$/, "days", 14],
  [/^(business|working|work|week) ?days?$/, "workdays", 1],
  [/^(mos?|months?)$/, "months", 1],
  [/^(qtrs?|quarters?)$/, "months", 3],
  [/^(y|yrs?|years?)$/, "months", 12],
];
const AMOUNT = new RegExp(`^(?:(\\d{1,4}) ?|(an?|${COUNTS.join("|")}) )([a-z ]+)$`);
const BETWEEN_AMOUNTS = /,? and |, |(?<=[a-z]) ?(?=\d)/;
const NEAR = new Map(Object.entries({ today: 0, now: 0, eod: 0, "end of day": 0, tomorrow: 1, yesterday: -1 }));
const SHORT_ENDS = new Map(Object.entries({ eom: "end of month", eoq: "end of quarter", eoy: "end of year" }));

const addDays = (day: Date, count: number): Date => new Date(day.getFullYear(), day.getMonth(), day.getDate() + count);

/** A month that is too short ends on its last day. */
function addMonths(day: Date, count: number): Date {
  const last = new Date(day.getFullYear(), day.getMonth() + count + 1, 0);
  return addDays(last, Math.min(0, day.getDate() - last.getDate()));
}

function addWorkdays(from: Date, count: number): Date {
  let day = from;
  for (let left = Math.abs(count); left > 0; left -= day.getDay() % 6 ? 1 : 0) day = addDays(day, Math.sign(count));
  return day;
}

/** @param span - As in `3d` or `1 month and 2 days`. */
function moved(from: Date, span: string, sign: number): Date | undefined {
  const total = { months: 0, days: 0, workdays: 0 };
  for (const amount of span.split(BETWEEN_AMOUNTS)) {
    const [, figure, word = "", name = ""] = AMOUNT.exec(amount) ?? [];
    const [, kind, size = 0] = UNITS.find(([pattern]) => pattern.test(name)) ?? [];
    if (!kind) return undefined;
    total[kind] += sign * size * (figure ? Number(figure) : COUNTS.includes(word) ? COUNTS.indexOf(word) : 1);
  }
  return addWorkdays(addDays(addMonths(from, total.months), total.days), total.workdays);
}

function endOfPeriod(text: string, today: Date): Date | undefined {
  const [, which, period] = /^end of (?:the )?(?:(this|next|last) )?(month|quarter|year)$/.exec(text) ?? [];
  if (!period) return undefined;
  const months = period === "month" ? 1 : period === "quarter" ? 3 : 12;
  const ahead = which === "next" ? 1 : which === "last" ? -1 : 0;
  return new Date(today.getFullYear(), (Math.floor(today.getMonth() / months) + ahead + 1) * months, 0);
}

function weekday(text: string, today: Date, past: boolean): Date | undefined {
  const [, which, name = ""] = /^(?:(last|past|previous|(?:this )?coming) )?([a-z]{3,9})$/.exec(text) ?? [];
  const wanted = name ? WEEKDAYS.findIndex((day) => day.startsWith(name === "weds" ? "wed" : name)) : -1;
  if (wanted < 0) return undefined;
  const sign = (which ? !which.endsWith("coming") : past) ? -1 : 1;
  const distance = (sign * (wanted - today.getDay()) + 7) % 7;
  return addDays(today, sign * (distance || (which ? 7 : 0)));
}

/**
 * The local midnight of the day that `text` counts from today, or undefined if it is no such phrase.
 * @param text - In lower case, with single spaces.
 * @param past - Whether a bare weekday is the last one.
 */
export function relativeDay(text: string, now: Date, past: boolean): Date | undefined {
  const today = addDays(now, 0);
  const near = NEAR.get(text);
  if (near !== undefined) return addDays(today, near);
  const [, span, way, origin] = /^(?:in )?(.+?) (from|after|before) (.+)$/.exec(text) ?? [];
  if (span && origin) {
    const from = relativeDay(origin, now, past);
    return from && moved(from, span.replace(/^(the )?(?=day$|week$)/, "1 "), way === "before" ? -1 : 1);
  }
  const [, step, unit] = /^(next|last) ([a-z ]+)$/.exec(text) ?? [];
  const [, back] = /^-(.+)$/.exec(text) ?? /^(.+) ago$/.exec(text) ?? [];
  return (
    weekday(text, today, past) ??
    endOfPeriod(SHORT_ENDS.get(text) ?? text, today) ??
    (unit ? moved(today, `1 ${unit}`, step === "next" ? 1 : -1) : undefined) ??
    moved(today, back ?? text.replace(/^(in |\+)| later$/g, ""), back ? -1 : 1)
  );
}
