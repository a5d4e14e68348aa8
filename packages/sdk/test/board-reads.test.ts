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
