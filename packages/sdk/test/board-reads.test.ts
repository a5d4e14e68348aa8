import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";

const titles = ({ tasks }) => tasks.map(({ title }) => title);

test("a list is paged, reversed and searched, and counts all that match", async () => {
  const { tasks } = (await testDevice(await testRelay())).client;
  for (const title of ["a", "b", "c", "d"]) await tasks.create({ title, description: title === "b" ? "" : "Crème" });

  expect(await tasks.list({ offset: 1, limit: 2, total: true })).toMatchObject({
    tasks: [{ title: "b" }, { title: "c" }],
    complete: false,
    total: 4,
  });
  expect(titles(await tasks.list({ reverse: true, limit: 2 }))).toEqual(["d", "c"]);
  expect(await tasks.list({ search: "creme", offset: 2, limit: 1, total: true })).toMatchObject({
    tasks: [{ title: "d" }],
    complete: true,
    total: 3,
  });
});

test("work counts on the day that it was finished, whatever is edited later", async () => {
  let now = new Date(2030, 0, 10, 12).getTime();
  const { tasks } = (await testDevice(await testRelay(), { now: () => now })).client;
  await tasks.create({ title: "Came in as done", status: "done" });
  for (const title of ["Earlier", "Later"]) await tasks.create({ title });
  await tasks.done("2");
  now += 2 * 86_400_000;
  await tasks.edit("2", { priority: "high" });
  now += 1000;
  await tasks.done("3");

  const { finished, statuses } = await tasks.stats({ days: 4 });
  expect(finished.map(({ people }) => people)).toEqual([0, 1, 0, 1]);
  expect(statuses).toMatchObject({ done: 3, todo: 0 });
  const { columns } = await tasks.board({ status: "done", recent: true });
  expect(titles(columns[0])).toEqual(["Later", "Earlier", "Came in as done"]);
});

test("closed tasks are paged by their last change, as they are edited, reopened and deleted", async () => {
  let now = Date.UTC(2030, 0, 10);
  const { tasks } = (await testDevice(await testRelay(), { now: () => (now += 1000) })).client;
  for (const title of "abcde") await tasks.create({ title, status: "done" });
  await tasks.edit("2", { priority: "low" });
  await tasks.reopen("3");
  await tasks.delete("5", { confirm: true });
  await tasks.cancel("1");
  const latest = { status: "done", sort: "updated", total: true };

  expect(titles(await tasks.list({ ...latest, limit: 9 }))).toEqual(["b", "d"]);
  expect(await tasks.list({ ...latest, limit: 1 })).toMatchObject({ complete: false, total: 2 });
  expect(await tasks.list({ ...latest, offset: 1, limit: 1 })).toMatchObject({
    tasks: [{ title: "d" }],
    complete: true,
  });
  expect(titles(await tasks.list({ ...latest, status: "cancelled", limit: 9 }))).toEqual(["a"]);
});

test("the inbox finds overdue work of every priority and open status, and counts past its limit", async () => {
  const { client } = await testDevice(await testRelay());
  for (const [priority, status] of ["backlog", "todo", "in_progress", "failed", "todo"].entries()) {
    for (const due of ["2020-01-01", "2099-01-01", undefined]) {
      await client.tasks.create({ title: `${due}`, priority, status, due });
    }
  }
  await client.tasks.dependencies.add("4", { target: "2" });

  expect((await client.inbox()).items.map(({ title }) => title)).toEqual(Array(5).fill("2020-01-01"));
  expect(await client.inbox({ limit: 2 })).toMatchObject({ items: [{}, {}], total: 5 });
});

test("abridged waves keep the tasks that hold up those shown", async () => {
  const { tasks } = (await testDevice(await testRelay())).client;
  for (const title of "abc") await tasks.create({ title });
  await tasks.create({ title: "d", dependsOn: "3" });
  await tasks.create({ title: "e", dependsOn: "4" });

  const { waves, total } = await tasks.waves({ limit: 2 });
  expect(waves.map(titles)).toEqual([["c", "a"], ["d"]]);
  expect([total, waves[0].total]).toEqual([5, 3]);
});
