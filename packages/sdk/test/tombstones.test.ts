import { decodeJson, encodeJson, joinFields, splitFields } from "@openmates/crypto";
import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { withPrefix } from "../src/store/store.ts";

test("the next write notes which entry deleted a comment, where version 0.1.0 had not", async () => {
  const { client, session } = await testDevice(await testRelay());
  const { task_id } = await client.tasks.create({ title: "A" });
  const { entry_id } = await client.tasks.activity.add(task_id, { message: "Wrong" });
  await client.tasks.activity.delete(task_id, entry_id);
  const project = await session.project();
  const { seq } = await project.head();
  const noted = () => project.local.read(async (view) => (await view.comment(task_id, entry_id)).deleted.seq);
  await project.local.write(async ({ log }) => {
    const stored = await log.transaction.range(withPrefix(log.prefix));
    const [key, value] = stored.find(
      ([, bytes]) => typeof bytes !== "string" && Buffer.from(bytes).includes('"deleted":{'),
    );
    const event = decodeJson(splitFields(value)[0]);
    delete event.deleted.seq;
    await log.transaction.write([
      [key, joinFields([encodeJson(event)])],
      [`${log.prefix}tombstones`, null],
    ]);
  });
  expect(await noted()).toBeUndefined();
  await client.tasks.create({ title: "B" });
  expect(await noted()).toBe(seq);
});
