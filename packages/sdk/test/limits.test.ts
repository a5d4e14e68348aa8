import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";

const MIB = 2 ** 20;
const names = (count) => Array.from({ length: count }, (_, index) => `label-${index}`);

test.each([
  ["title", { title: "🚀".repeat(1000) }, { title: "x".repeat(1001) }, "1,000 characters"],
  ["description", { description: "é".repeat(MIB / 2) }, { description: `${"é".repeat(MIB / 2)}x` }, "1 MiB"],
  ["labels", { labels: names(100) }, { labels: names(101) }, "100 labels"],
  ["dependencies", { dependsOn: Array(1000).fill("1") }, { dependsOn: Array(1001).fill("1") }, "1,000 dependencies"],
])("the limit on %s takes the last value, and names itself at the next", async (_, fits, tooMuch, limit) => {
  const { client } = await testDevice(await testRelay());
  await client.tasks.create({ title: "First" });
  await client.tasks.create({ title: "Fits", ...fits });
  const { head } = await client.verify();

  const refusal = { code: "LIMIT_EXCEEDED", message: expect.stringContaining(limit) };
  await expect(client.tasks.create({ title: "Too much", ...tooMuch })).rejects.toMatchObject(refusal);
  await expect(client.tasks.edit("2", tooMuch)).rejects.toMatchObject(refusal);
  expect((await client.verify()).head).toBe(head);
});

test("a comment can be 1 MiB and no more", async () => {
  const { client } = await testDevice(await testRelay());
  await client.tasks.create({ title: "First" });

  expect((await client.tasks.activity.add("1", { message: "x".repeat(MIB) })).message).toHaveLength(MIB);
  await expect(client.tasks.activity.add("1", { message: "x".repeat(MIB + 1) })).rejects.toMatchObject({
    code: "LIMIT_EXCEEDED",
  });
});

test("one write cannot pass the size of a request", async () => {
  const { client } = await testDevice(await testRelay());
  const ids = [];
  for (const title of names(16)) ids.push((await client.tasks.create({ title })).task_id);

  await expect(client.tasks.edit(ids, { description: "x".repeat(MIB) })).rejects.toThrow("16 MiB");
  expect((await client.tasks.show("1")).version).toBe(1);
});

test("a delivery id makes a write land once", async () => {
  const { client } = await testDevice(await testRelay());
  const create = () => client.tasks.create({ title: "Once", deliveryId: "a" });
  const comment = (id) => client.tasks.activity.add(id, { message: "Once", deliveryId: "a" });

  expect((await create()).task_id).toBe((await create()).task_id);
  expect((await comment("1")).entry_id).toBe((await comment("TASK-1")).entry_id);
  expect((await client.tasks.create({ title: "Other", deliveryId: "b" })).short_id).toBe("TASK-2");
  expect((await client.tasks.activity.list("1")).entries).toHaveLength(2);
});
