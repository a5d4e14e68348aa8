import { expect, test } from "vitest";
import { callOperation, sdkOperations } from "../../sdk/src/index.ts";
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
    for (const empty of ["", " ", [], [""], {}, null]) {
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
