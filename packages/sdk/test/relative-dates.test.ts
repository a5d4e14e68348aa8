import fc from "fast-check";
import { expect, test } from "vitest";
import { parseInstant, parsePast, parseWhen } from "../src/tasks/when.ts";

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const dayOf = (date) =>
  `${date.getFullYear()}-${String(date.getMonth() + 1).padStart(2, "0")}-${String(date.getDate()).padStart(2, "0")}`;

test("relative dates agree with a plain calendar", async () => {
  const calendar = fc.record({
    day: fc.integer({ min: 1, max: 1500 }),
    count: fc.integer({ min: 1, max: 11 }),
    weekday: fc.nat(6),
    hour: fc.nat(23),
  });
  const holds = fc.asyncProperty(calendar, async ({ day, count, weekday, hour }) => {
    const today = new Date(2026, 0, day, hour);
    const now = today.getTime() / 1000;
    const after = (days, months = 0) =>
      new Date(today.getFullYear(), today.getMonth() + months, today.getDate() + days);
    const back = (today.getDay() - weekday + 7) % 7;
    // A month that is too short ends on its last day.
    const inMonths = (months) => new Date(Math.min(after(0, months), after(-today.getDate(), months + 1)));
    const expected = {
      [WEEKDAYS[weekday]]: after((7 - back) % 7),
      [`this ${WEEKDAYS[today.getDay()]}`]: today,
      [today.toDateString().slice(4, 10)]: today,
      [`2 weeks from ${WEEKDAYS[weekday]}`]: after(14 + ((7 - back) % 7)),
      [`+${count}mo`]: inMonths(count),
      [`-${count} months`]: inMonths(-count),
      "next quarter": inMonths(3),
      "in a year": inMonths(12),
      "end of next month": after(-today.getDate(), 2),
      [`in ${count} days`]: after(count),
      [`${count} days ago`]: after(-count),
      [`in ${count} weeks`]: after(7 * count),
      [`last ${WEEKDAYS[weekday]}`]: after(-(back || 7)),
      yesterday: after(-1),
      [`in ${count} months`]: inMonths(count),
    };
    for (const [text, date] of Object.entries(expected)) expect(await parseWhen(text, now), text).toBe(dayOf(date));
    for (const text of [`in ${count} months at 5pm`, `17:00 in ${count} months`])
      expect(await parseWhen(text, now), text).toBe(inMonths(count).setHours(17) / 1000);
    expect(await parseInstant(WEEKDAYS[weekday], now)).toBe(after(7 - back).getTime() / 1000);
    expect(await parsePast(WEEKDAYS[weekday], now)).toBe(after(-back).getTime() / 1000);
  });
  await fc.assert(holds, { seed: 1, numRuns: 300 });
});
