import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";

test("a long-lived session sees what another process wrote, and is safe from a caller's changes", async () => {
  const relay = await testRelay();
  const { client, session } = await testDevice(relay);
  const { store, keyStore } = session.services;
  await client.tasks.create({ title: "Before", labels: ["kept"] });
  const otherProcess = (await testDevice(relay, { store, keyStore })).client;
  for (let reading = 0; reading < 4; reading++) {
    const [task] = (await client.tasks.list()).tasks;
    expect(task.labels).toEqual(["kept"]);
    task.labels.push("the caller's own");
    expect((await client.tasks.search("before")).tasks).toHaveLength(1);
  }

  await otherProcess.tasks.edit("1", { title: "After" });
  await otherProcess.tasks.search("after");

  expect((await client.tasks.list()).tasks).toMatchObject([{ title: "After" }]);
  expect((await client.tasks.search("before")).tasks).toEqual([]);
});
