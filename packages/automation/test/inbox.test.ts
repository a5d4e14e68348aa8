import { expect, test } from "vitest";
import { automationDevice, automationTeam } from "../../runner/test/automation-team.ts";

test("a removed device's item comes first", async () => {
  let ahead = 0;
  const services = { now: () => Date.now() + ahead };
  const { alice } = await automationTeam({ alice: "owner" }, { services });
  const laptop = await automationDevice(alice, "laptop", services);
  await alice.client.tasks.create({ title: "Older" });
  await alice.client.tasks.submit("1");
  await laptop.client.memory.edit({ text: "Its line" });
  ahead = 60_000;
  await alice.client.devices.remove("laptop");

  expect(await alice.client.inbox({ limit: 1 })).toMatchObject({ items: [{ kind: "removed_device" }], total: 2 });
});
