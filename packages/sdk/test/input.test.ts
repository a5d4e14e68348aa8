import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { sdkOperations } from "../src/index.ts";
import { parseInput } from "../src/input/parse.ts";

test.for([
  ["tasks.list", { limit: 1.5 }, "limit must be a whole number, not 1.5."],
  ["tasks.list", { limit: 0 }, "limit must be at least 1, not 0."],
  ["tasks.list", { limit: 1e20 }, "limit must be at most 9007199254740991, not 100000000000000000000."],
  ["tasks.list", { limit: "5" }, "limit must be a number."],
  ["tasks.list", { all: "yes" }, "all must be true or false."],
  ["tasks.list", { colour: "red" }, "Unknown option: colour."],
  ["tasks.create", {}, "title is required."],
  ["tasks.create", { title: 7 }, "title must be text, not 7."],
  ["tasks.create", { title: "A", priority: 9 }, "priority must be at most 4, not 9."],
  ["tasks.create", { title: "A", priority: 1.5 }, "priority must be a whole number, not 1.5."],
  ["tasks.create", { title: "A", due: true }, "due must be text or a number."],
  ["tasks.create", { title: "A", labels: true }, "labels must be a list or text."],
  ["tasks.create", { title: "A", labels: ["a", 2] }, "labels item 2 must be text, not 2."],
  ["tasks.create", { title: "A", due: new Date("soon") }, "due must be a valid date."],
  ["tasks.done", {}, "id is required."],
  ["tasks.done", { id: [] }, "id must have at least 1 item."],
  ["tasks.criteria.check", { id: "1", number: 1.5 }, "number must be a whole number, not 1.5."],
  ["tasks.activity.add", { id: "1", attach: [{ data: "x" }] }, "attach item 1 name is required."],
])("%s with %j says: %s", async ([name, input, message]) => {
  await expect(parseInput(sdkOperations[name].input(), input)).rejects.toMatchObject({ code: "USAGE", message });
});

test.for([
  [{}, "title"],
  [{ title: " " }, "title"],
  [{ title: "A", labels: ["a", 2] }, "labels"],
  [{ title: "A", priority: "hgih" }, "priority"],
  [{ title: "A", colour: "red" }, undefined],
])("the refusal of %j names the field %s", async ([input, field]) => {
  await expect(parseInput(sdkOperations["tasks.create"].input(), input)).rejects.toMatchObject({ field });
});

test("a Date is a date, to the second", async () => {
  const { client } = await testDevice(await testRelay());
  const when = new Date("2031-03-14T17:00:00.750Z");
  const created = await client.tasks.create({ title: "A", due: when, startAt: when });
  expect(created).toMatchObject({ due_at: 1_931_274_000, start_at: 1_931_274_000 });
  expect(await client.tasks.edit("1", { due: new Date(86_400_000) })).toMatchObject({ due_at: 86_400 });
});
