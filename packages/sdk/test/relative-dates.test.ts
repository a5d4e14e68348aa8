import fc from "fast-check";
import { expect, test } from "vitest";
import { parsePast, parseWhen } from "../src/tasks/when.ts";

const WEEKDAYS = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const dayOf = (date) =>
  `${date.getFullYear()}-${String(date.getMonth() + 1).padStart(2, "0")}-${String(date.getDate()).padStart(2, "0")}`;

test("relative dates agree with a plain calendar", async () => {
  const calendar = fc.record({
    day: fc.integer({ min: 1, max: 1500 }),
    count: fc.integer({ min: 1, max: 11 }),
    weekday: fc.nat(6),
  });
  const holds = fc.asyncProperty(calendar, async ({ day, count, weekday }) => {
    const today = new Date(2026, 0, day, 12);
    const now = today.getTime() / 1000;
    const after = (days, months = 0) =>
      new Date(today.getFullYear(), today.getMonth() + months, today.getDate() + days);
    const back = (today.getDay() - weekday + 7) % 7;
    const expected = {
      [`in ${count} days`]: after(count),
      [`${count} days ago`]: after(-count),
      [`in ${count} weeks`]: after(7 * count),
      [`last ${WEEKDAYS[weekday]}`]: after(-(back || 7)),
      yesterday: after(-1),
      // A month that is too short ends on its last day.
      [`in ${count} months`]: new Date(Math.min(after(0, count), after(-today.getDate(), count + 1))),
    };
    for (const [text, date] of Object.entries(expected)) expect(await parseWhen(text, now), text).toBe(dayOf(date));
    expect(await parsePast(WEEKDAYS[weekday], now)).toBe(after(-back).getTime() / 1000);
  });
  await fc.assert(holds, { seed: 1, numRuns: 300 });
});
