import { expect, onTestFinished, test, vi } from "vitest";
import { Alarm } from "../src/util/alarm.ts";

test("a time that has passed wakes at once, without the negative delay that Node 24 warns of", async () => {
  const timers = vi.spyOn(globalThis, "setTimeout");
  onTestFinished(() => timers.mockRestore());
  await new Alarm().sleep(-5000);
  expect(timers).toHaveBeenCalledWith(expect.any(Function), 0);
});
