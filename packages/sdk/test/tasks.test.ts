import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";

const device = async () => testDevice(await testRelay());

test("activity shows the creation, the comment and the status change", async () => {
  const { client } = await device();
  const task = await client.tasks.create({ title: "Prepare release", assign: "user", description: "Notes" });
  await client.tasks.activity.add("TASK-1", { message: "Verified." });
  await client.tasks.done("1");

  expect(task).toMatchObject({
    short_id: "TASK-1",
    assignee_type: "user",
    assignee_name: "Tester",
    description: "Notes",
  });
  const { entries } = await client.tasks.activity.list(task.task_id);
  expect(entries.map((entry) => [entry.event_type, entry.message, entry.previous_status, entry.next_status])).toEqual([
    ["created", null, null, "todo"],
    ["comment_added", "Verified.", null, null],
    ["status", null, "todo", "done"],
  ]);
  expect((await client.tasks.list()).tasks).toEqual([]);
  expect((await client.verify()).entries).toBe(6);
});

test("writes made offline show at once and land in order", async () => {
  const { client, network } = await device();
  await client.tasks.create({ title: "Online" });
  network.online = false;
  const queued = await client.tasks.create({ title: "Offline", dependsOn: "1" });
  await client.tasks.edit(queued.task_id, { addLabels: "later" });

  expect((await client.tasks.list()).tasks[1]).toMatchObject({ short_id: null, pending: true, labels: ["later"] });
  await expect(client.tasks.claim("1")).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
  network.online = true;
  expect(await client.tasks.show("TASK-2")).toMatchObject({ task_id: queued.task_id, pending: false, version: 2 });
});

test("a write whose reply was lost lands once", async () => {
  const { client, network } = await device();
  await client.tasks.create({ title: "First" });
  network.loseReplies = true;

  expect(await client.tasks.create({ title: "Second" })).toMatchObject({ short_id: "TASK-2", pending: false });
  expect((await client.tasks.list()).tasks).toHaveLength(2);
});

test("a deleted comment leaves a tombstone, and a deleted task's number is not used again", async () => {
  const { client } = await device();
  await client.tasks.create({ title: "First" });
  const { entry_id } = await client.tasks.activity.add("1", { message: "Oops" });

  expect(await client.tasks.activity.delete("1", entry_id)).toMatchObject({
    entry_id,
    kind: "tombstone",
    message: null,
  });
  await client.tasks.delete("1", { confirm: true });
  expect((await client.tasks.create({ title: "Second" })).short_id).toBe("TASK-2");
  await expect(client.tasks.show("1")).rejects.toMatchObject({ code: "TASK_NOT_FOUND" });
  expect((await client.verify()).entries).toBe(8);
});

test("a refused cycle names its path", async () => {
  const { client } = await device();
  await client.tasks.create({ title: "A" });
  await client.tasks.create({ title: "B", dependsOn: "1" });
  await client.tasks.create({ title: "C", dependsOn: "2" });

  await expect(client.tasks.edit("1", { dependsOn: "3" })).rejects.toThrow("TASK-1 → TASK-3 → TASK-2 → TASK-1");
  await expect(client.tasks.edit("1", { parent: "1" })).rejects.toThrow("TASK-1 → TASK-1");
});

test("labels that look the same match", async () => {
  const { client } = await device();
  await client.tasks.create({ title: "Order", labels: ["Cafe\u0301", " bug"] });

  expect((await client.tasks.list({ labels: ["caf\u00e9", "bug"] })).tasks).toHaveLength(1);
  expect((await client.tasks.edit("1", { removeLabels: ["caf\u00e9", "bug"] })).labels).toEqual([]);
});
