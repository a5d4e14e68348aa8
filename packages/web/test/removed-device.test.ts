import { expect, test } from "vitest";
import { lacksChromium } from "../../../test/support/chromium.ts";
import { pair } from "../../../test/support/team.ts";
import { audit, eventually, openBoard, person, share } from "./support.ts";

test.skipIf(lacksChromium())("the inbox lists what a removed device wrote, and vouches for all of it", async () => {
  const [alice, laptop] = [await person(), await person()];
  await share(alice);
  await pair(alice, "laptop", laptop);
  await laptop.client.tasks.create({ title: "Rotate the logs" });
  await laptop.client.schedules.create({ title: "Weekly chore", every: "weekly" });
  await alice.client.devices.remove("laptop");
  const isPaused = async () => (await alice.client.schedules.show("Weekly chore")).schedule.paused;
  expect(await isPaused()).toBe(true);

  const board = await openBoard(alice, "overview");
  await board.page.getByRole("button", { name: /What laptop wrote is on hold/ }).click();
  await board.page.getByRole("dialog").getByText("Rotate the logs").waitFor();
  await audit(board, "removed-device");
  await board.click("Vouch for all");
  await eventually(isPaused).toBe(false);
  await board.sees("Nothing is waiting for you");
});
