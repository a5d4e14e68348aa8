import { expect, test } from "vitest";
import { callOperation, sdkOperations } from "../../sdk/src/index.ts";
import { readArguments } from "../src/tools/arguments.ts";
import { connectMcp, testBoard } from "./board.ts";

async function withTask() {
  const { session } = await testBoard();
  const fields = { title: "Kept", description: "Words", criteria: ["Works"], due: "2030-01-01", labels: ["bug"] };
  await callOperation(session, sdkOperations["tasks.create"], fields);
  const { client, call } = await connectMcp(session);
  const show = (id = "1") => callOperation(session, sdkOperations["tasks.show"], { id });
  return { client, call, show };
}

test("an empty value is one that was not given, for every field of every tool that reads", async () => {
  const { client, call } = await withTask();
  const required = { id: "1", text: "kept" };
  // The first result carries notes for the agent.
  await call("list_tasks");
  for (const { name, inputSchema, annotations } of (await client.listTools()).tools) {
    if (!annotations.readOnlyHint) continue;
    const given = Object.fromEntries((inputSchema.required ?? []).map((field) => [field, required[field]]));
    const plain = await call(name, given);
    for (const empty of ["", " ", [], [""], {}, null, "null"]) {
      const unused = Object.fromEntries(Object.keys(inputSchema.properties).map((field) => [field, empty]));
      expect(await call(name, { ...unused, ...given }), `${name} with ${JSON.stringify(empty)}`).toEqual(plain);
    }
  }
  expect(await call("list_tasks", { status: [], limit: 0 })).toMatchObject({ total: 1 });
});

test("an update erases nothing with empty values, and empties what clear names", async () => {
  const { client, call, show } = await withTask();
  await call("update_task", {
    id: 1,
    title: "Renamed",
    description: "",
    criteria: [],
    due: "",
    parent: "",
    assign: "",
  });
  expect(await show()).toMatchObject({
    title: "Renamed",
    description: "Words",
    criteria: [{ text: "Works" }],
    due_date: "2030-01-01",
  });

  const both = await client.callTool({
    name: "update_task",
    arguments: { id: "1", description: "New", clear: ["description"] },
  });
  expect(both.isError).toBe(true);
  await call("update_task", { id: "1", description: "", clear: ["description", "criteria", "due"] });
  expect(await show()).toMatchObject({ description: null, criteria: [], due_date: null });
});

test("quoted lists, numbers and flags, and unquoted ids, mean what they say", async () => {
  const { call, show } = await withTask();
  await call("create_task", { title: 404, labels: '["a","b"]', criteria: "[draft] is gone, for good", dependsOn: [1] });
  expect(await show("2")).toMatchObject({
    title: "404",
    labels: ["a", "b"],
    criteria: [{ text: "[draft] is gone, for good" }],
    waiting_on: ["TASK-1"],
  });
  await call("check_criteria", { id: ["2"], number: "1" });
  expect((await show("2")).criteria[0].done).toBe(true);
  expect((await call("list_tasks", { status: "todo, blocked", all: "false", limit: "1" })).tasks).toHaveLength(1);
});

test("lists in any spelling, other forms of a name, and a null in quotes", async () => {
  const { client, call, show } = await withTask();
  await call("create_task", { title: "Second", parent: 0, status: "To Do", criteria: [{ text: "One", done: false }] });
  for (const labels of ["['a', 'b']", "a, b", "[a, b]", ['["a","b"]'], [["a", "b"]]]) {
    const { id } = await call("create_task", { title: "null", labels, depends_on: "1, 2", criteria: "- x, y\n- z" });
    expect(await show(id)).toMatchObject({
      title: "null",
      labels: ["a", "b"],
      waiting_on: ["TASK-1", "TASK-2"],
      criteria: [{ text: "x, y" }, { text: "z" }],
    });
  }
  await call("update_task", { task_id: 1, description: "null", criteria: "None", add_labels: ["x, y", "[draft]"] });
  expect(await show()).toMatchObject({ description: "Words", criteria: [{ text: "Works" }] });
  expect((await show()).labels.toSorted()).toEqual(["[draft]", "bug", "x, y"]);
  const refusal = async (input) => (await client.callTool({ name: "show_task", arguments: input })).content[0].text;
  expect(await refusal({ id: "1", task_id: "2" })).toContain("Unknown option: task_id");
  expect(await refusal({ id: "99" })).toContain("See them: call list_tasks");
});

test("arguments may be quoted whole, and the objects in a list are read as they are", () => {
  const after = { type: "array", items: { type: "integer" } };
  const items = { type: "object", properties: { title: { type: "string" }, skill: { type: "string" }, after } };
  const subtasks = [{ title: "A", skill: "", after: null }, '{"title":"B","after":"1"}'];
  expect(readArguments(JSON.stringify({ subtasks }), { properties: { subtasks: { type: "array", items } } })).toEqual({
    subtasks: [{ title: "A" }, { title: "B", after: [1] }],
  });
});
