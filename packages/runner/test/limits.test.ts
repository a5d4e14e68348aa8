import { expect, onTestFinished, test, vi } from "vitest";
import { until } from "../../../test/support/runner.ts";
import { limitReached } from "../src/config/limits.ts";
import { parseQuietHours, quietUntil } from "../src/config/quiet-hours.ts";
import { toolComputer } from "./tool-computer.ts";

const at = (time) => Date.parse(time) / 1000;

test.each([
  ["22:00-07:00", "2027-01-10T21:59:59+01:00", undefined],
  ["22:00-07:00", "2027-01-10T22:00:00+01:00", "2027-01-11T07:00+01:00"],
  ["22:00-07:00", "2027-01-11T00:00:00+01:00", "2027-01-11T07:00+01:00"],
  ["22:00-07:00", "2027-01-11T06:59:59+01:00", "2027-01-11T07:00+01:00"],
  ["22:00-07:00", "2027-01-11T07:00:00+01:00", undefined],
  ["22:00-07:00", "2027-03-27T23:00:00+01:00", "2027-03-28T07:00+02:00"],
  ["22:00-07:00", "2027-10-30T23:00:00+02:00", "2027-10-31T07:00+01:00"],
  ["22:00-02:30", "2027-03-27T23:00:00+01:00", "2027-03-28T03:00+02:00"],
  ["9-17", "2027-01-10T12:00:00+01:00", "2027-01-10T17:00+01:00"],
  ["9-17", "2027-01-10T23:00:00+01:00", undefined],
])("quiet hours %s in Berlin, at %s, end at %s", (hours, now, end) => {
  expect(quietUntil(parseQuietHours(`${hours} Europe/Berlin`), at(now))).toBe(end && at(end));
});

test("quiet hours are read as people type them", () => {
  for (const typed of ["22:00-07:00", "22-7", " 10pm to 7am ", "10 PM – 7 am", "22.00 - 7:00"])
    expect(parseQuietHours(typed), typed).toEqual({ from: "22:00", to: "07:00", time_zone: null });
  expect(parseQuietHours("12am-12pm utc")).toEqual({ from: "00:00", to: "12:00", time_zone: "UTC" });
  expect(parseQuietHours("none")).toBeNull();
  expect(() => parseQuietHours("22:00-07:00 BST")).toThrow(/not a time zone/);
  for (const typed of ["22", "25-7", "22:60-7", "13pm-7", "7-7", "0-24", "1-2-3", "22-7 Mars/Base"])
    expect(() => parseQuietHours(typed), typed).toThrow(expect.objectContaining({ code: "USAGE" }));
});

test("the day's tokens hold work until midnight", () => {
  const limits = { runs: 2, tokens_per_day: 1000, quiet_hours: null };
  const now = new Date(2027, 0, 10, 15).getTime() / 1000;
  expect(limitReached(limits, { now, freeSlots: 1, tokensToday: 999 })).toBeUndefined();
  expect(limitReached(limits, { now, freeSlots: 1, tokensToday: 1000 })).toMatchObject({ until: now + 9 * 3600 });
});

test("work waits through quiet hours across midnight, then for a slot, and says why", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: new Date("2027-03-27T23:30:00+01:00"), shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const { client, serve, starts, reaches, release } = await toolComputer();
  await client.runner.limits({ runs: 1, quietHours: "22:00-07:00 Europe/Berlin" });
  await serve();
  await client.tasks.create({ title: "[hold]" });
  await client.tasks.create({ title: "Offered", autoClaim: true });
  await client.tasks.run("1");
  const offerWaitsFor = (text) =>
    until(async () => (await client.runner.status()).unattended.some(({ reason }) => reason.includes(text)));
  await reaches("1", "queued", (run) => run.waits_for?.includes("quiet hours until 07:00"));
  await offerWaitsFor("quiet hours");

  // A comment wakes the runner, whose own timer goes by the real clock.
  const jumpTo = async (time) => {
    vi.setSystemTime(new Date(time));
    await client.tasks.activity.add("2", { message: `It is ${time}` });
  };
  await jumpTo("2027-03-28T00:30:00+01:00");
  expect((await client.runs.show("1")).run.state).toBe("queued");
  await jumpTo("2027-03-28T06:59:58+02:00");
  await reaches("1", "running");
  expect((await client.runs.show("1")).run.started_at).toBeGreaterThanOrEqual(at("2027-03-28T07:00+02:00"));
  await offerWaitsFor("limit of 1 at once");
  await until(() => starts().length > 0);
  expect(starts()).toEqual(["TASK-1 effort=none"]);
  release();
  await reaches("2", "succeeded");
}, 60_000);
