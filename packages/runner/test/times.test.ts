import { expect, test } from "vitest";
import { nextTime, nextTimes, pendingTime } from "../../automation/src/time/cron.ts";
import { cronFromWords, inWords, parseCron } from "../../automation/src/time/wording.ts";
import { parseZone } from "../../sdk/src/util/time-zone.ts";

const at = (iso) => Date.parse(iso) / 1000;
const times = (cron, zone, from, count) =>
  nextTimes({ cron, zone }, at(from), count).map((time) => new Date(time * 1000).toISOString().slice(5, 16));

test("Tuesdays at midnight in Berlin stay at midnight when the clocks go back", () => {
  expect(times("0 0 * * 2", "Europe/Berlin", "2027-10-20T00:00Z", 2)).toEqual(["10-25T22:00", "11-01T23:00"]);
});

test("02:30 comes once on the night without it, and once on the night that has it twice", () => {
  const daily = (from) => times("30 2 * * *", "Europe/Berlin", from, 3);
  expect(daily("2027-03-27T00:00Z")).toEqual(["03-27T01:30", "03-28T01:30", "03-29T00:30"]);
  expect(daily("2027-10-30T00:00Z")).toEqual(["10-30T00:30", "10-31T00:30", "11-01T01:30"]);
  expect(daily("2027-03-28T01:10Z")[0]).toBe("03-28T01:30");
  expect(daily("2027-10-31T01:10Z")[0]).toBe("11-01T01:30");
});

test.each([
  ["Europe/Berlin", "2027-03-27T20:00Z"],
  ["Europe/Berlin", "2027-10-30T20:00Z"],
  ["America/New_York", "2027-11-07T00:00Z"],
  ["America/Santiago", "2027-09-04T22:00Z"],
  ["Australia/Lord_Howe", "2027-04-03T10:00Z"],
])("a half-hourly schedule keeps its pace through the change in %s on %s", (zone, from) => {
  const expected = Array.from({ length: 30 }, (_, n) => at(from) + (n + 1) * 1800);
  expect(nextTimes({ cron: "*/30 * * * *", zone }, at(from), 30)).toEqual(expected);
});

test("after any downtime the time owed is the last one that came", () => {
  for (const cron of ["* * * * *", "30 2 * * *", "0 9 29 2 *", "* * 1 1 *"]) {
    const timing = { cron, zone: "Europe/Berlin" };
    const now = at("2033-03-27T01:45:30Z");
    const owed = pendingTime(timing, at("2027-01-05T00:00Z"), now);
    expect(nextTime(timing, owed - 1)).toBe(owed);
    expect(owed).toBeLessThanOrEqual(now);
    expect(nextTime(timing, owed)).toBeGreaterThan(now);
  }
});

test("words become patterns and back, and an edit keeps what it does not name", () => {
  expect(inWords(cronFromWords({ every: "weekly", on: ["fri,Mondays"], at: "5:30 PM" }))).toBe(
    "Mondays, Fridays at 17:30",
  );
  expect(cronFromWords({ every: "weekdays", at: "12am" })).toBe("0 0 * * 1-5");
  expect(cronFromWords({ every: "hourly", at: ":15" })).toBe("15 * * * *");
  expect(cronFromWords({ at: "18:00" }, "0 9 * * 2")).toBe("0 18 * * 2");
  expect(() => cronFromWords({ at: "18:00" }, "0 9 1 * *")).toThrow(
    expect.objectContaining({
      message: expect.stringContaining("cron pattern"),
      next: expect.objectContaining({ input: { every: null } }),
    }),
  );
});

test("what cannot be a time is refused with the cause", () => {
  expect(() => parseCron("* * * * * *", 0)).toThrow(/five fields/);
  expect(() => parseCron("61 * * * *", 0)).toThrow(/not a cron pattern/);
  expect(() => parseCron("0 0 30 2 *", 0)).toThrow(/never comes/);
  expect(() => cronFromWords({ at: "24:00" })).toThrow(/not a time of day/);
  for (const zone of ["BST", "Europe/Bern", "+01:00"]) expect(() => parseZone(zone)).toThrow(/not a time zone/);
  expect(parseZone("europe/berlin")).toBe("Europe/Berlin");
  expect(parseZone("America/New York")).toBe("America/New_York");
});
