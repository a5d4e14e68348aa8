import { expect, test } from "vitest";
import { parseInput, sdkOperations } from "../src/index.ts";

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
  ["tasks.done", {}, "id is required."],
  ["tasks.done", { id: [] }, "id must have at least 1 item."],
  ["tasks.criteria.check", { id: "1", number: 1.5 }, "number must be a whole number, not 1.5."],
  ["tasks.activity.add", { id: "1", attach: [{ data: "x" }] }, "attach item 1 name is required."],
])("%s with %j says: %s", async ([name, input, message]) => {
  await expect(parseInput(sdkOperations[name].input(), input)).rejects.toMatchObject({ code: "USAGE", message });
});
