import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { SearchIndex } from "../src/replica/search-index.ts";

async function board() {
  const device = await testDevice(await testRelay());
  const { tasks } = device.client;
  const found = async (text, options) => (await tasks.search(text, options ?? {})).tasks.map((task) => task.short_id);
  return { ...device, tasks, found };
}

test("search reads titles, labels, descriptions and comments, and puts titles first", async () => {
  const { tasks } = await board();
  await tasks.create({ title: "One" });
  const { entry_id } = await tasks.activity.add("1", { message: "Met at the CAFÉ." });
  await tasks.create({ title: "Two", description: `${"Größe ".repeat(40)}the cafe\u0301\nopens ${"x ".repeat(200)}` });
  await tasks.create({ title: "Three", labels: "café" });
  await tasks.create({ title: "Cafe menu" });
  await tasks.create({ title: "Tea" });

  expect((await tasks.search("Café")).tasks.map(({ match }) => match)).toEqual([
    { field: "title", entry_id: null, snippet: "Cafe menu" },
    { field: "labels", entry_id: null, snippet: "café" },
    {
      field: "description",
      entry_id: null,
      snippet: expect.stringMatching(/^…(Größe ){5,6}the cafe\u0301 opens x.*…$/),
    },
    { field: "comment", entry_id, snippet: "Met at the CAFÉ." },
  ]);
});

test.each([
  ["Straße", "STRASSE"],
  ["Łódź", "lodz"],
  ["İstanbul", "istanbul"],
  ["修复登录", "登录"],
  ["ΟΔΟΣ", "οδός"],
  ["ＡＰＩ", "api"],
  ["C:\\temp\\a.*", "\\a.*"],
  ["a [list], or so", "],"],
  ["a [list]", "]"],
  ["a [list]", "["],
  ['a 5" nail', '5"'],
])("%s is found by %s", async (title, query) => {
  const { tasks, found } = await board();
  await tasks.create({ title });
  await tasks.create({ title: "Other" });

  expect(await found(query)).toEqual(["TASK-1"]);
});

test("every word must be somewhere in the task, a phrase in one place, and list's filters apply", async () => {
  const { tasks, found } = await board();
  await tasks.create({ title: "red fox", labels: "wild" });
  await tasks.create({ title: "fox" });
  await tasks.activity.add("2", { message: "red" });
  await tasks.create({ title: "red" });
  await tasks.create({ title: "old red fox", status: "done" });

  expect(await found("fox red")).toEqual(["TASK-1", "TASK-2"]);
  expect(await found('"red fox"', { all: true })).toEqual(["TASK-1", "TASK-4"]);
  expect(await found("fox", { labels: "wild" })).toEqual(["TASK-1"]);
  expect(await tasks.search("fox", { limit: 1 })).toMatchObject({ complete: false, closed_matches: 1 });
  await expect(tasks.search("  ")).rejects.toMatchObject({ code: "USAGE" });
});

test("search follows edits, also those that wait in the outbox", async () => {
  const { tasks, found, network } = await board();
  await tasks.create({ title: "alpha", description: "gamma" });
  expect(await found("alpha")).toEqual(["TASK-1"]);
  await tasks.edit("1", { title: "beta" });
  expect([await found("alpha"), await found("beta gamma")]).toEqual([[], ["TASK-1"]]);
  network.online = false;
  await tasks.edit("1", { description: "delta" });

  expect([await found("gamma"), await found("delta")]).toEqual([[], ["TASK-1"]]);
});

test("deleted text leaves the search pages at once, with no search in between", async () => {
  const { tasks, found, session } = await board();
  await tasks.create({ title: "secret title" });
  await tasks.activity.add("1", { message: "secret aside" });
  await tasks.create({ title: "Kept" });
  const { entry_id } = await tasks.activity.add("2", { message: "secret comment" });
  await found("secret");
  const project = await session.project();
  const stored = async () => (await project.local.read((replica) => new SearchIndex(replica).find(["secret"]))).length;

  expect(await stored()).toBe(2);
  await tasks.activity.delete("2", entry_id);
  expect(await stored()).toBe(1);
  await tasks.delete("1", { confirm: true });
  expect(await stored()).toBe(0);
});
