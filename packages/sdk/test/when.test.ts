import { expect, test } from "vitest";
import { parseWhen } from "../src/tasks/when.ts";

const local = (text) => Date.parse(text) / 1000;
/** A Wednesday, late in the evening. */
const NOW = local("2027-03-10T23:30");

test.each([
  ["today", "2027-03-10"],
  ["Tomorrow", "2027-03-11"],
  ["friday", "2027-03-12"],
  ["friday 5pm", local("2027-03-12T17:00")],
  ["in 2 hours", NOW + 7200],
  ["in 3 days", "2027-03-13"],
  ["day after tomorrow", "2027-03-12"],
  ["by Tues.", "2027-03-16"],
  ["in 3 business days", "2027-03-15"],
  ["in 1 month and 2 days", "2027-04-12"],
  ["in a fortnight", "2027-03-24"],
  ["eoy", "2027-12-31"],
  ["wednesday 9am", local("2027-03-17T09:00")],
  ["tomorrow noon", local("2027-03-11T12:00")],
  ["now", NOW],
  ["in 1.5 hours", NOW + 5400],
  ["tomorrow at 9.10", local("2027-03-11T09:10")],
  ["sunday 14 march", "2027-03-14"],
  ["1800000000", 1_800_000_000],
  ["13/04/2027", "2027-04-13"],
  ["2027/3/4", "2027-03-04"],
  ["4 March", "2028-03-04"],
  ["2027-03-14T17:00+02", local("2027-03-14T15:00Z")],
])("%s is read as %s", async (typed, when) => expect(await parseWhen(typed, NOW)).toBe(when));

test.each([
  ["03/04/2027", "ambiguous"],
  ["3.4.27", "ambiguous"],
  ["2027-02-30", "no day of the calendar"],
  ["2027/13/04", "no day of the calendar"],
  ["2027-03-14T25:00", "no time of day"],
  ["tomorrow at 5", "am or pm"],
  ["friday midnight", "ambiguous"],
  ["monday 14 march", "weekday"],
  ["this week", "names no day"],
  ["in 99999 years", "too far away"],
  ["march", "names no day"],
  [1_800_000_000_000, "milliseconds"],
  ["friday or so", "not a date"],
])("%s is refused: %s", (typed, cause) => expect(parseWhen(typed, NOW)).rejects.toThrow(cause));
