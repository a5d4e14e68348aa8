import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { callOperation, sdkOperations } from "../src/index.ts";
import { fieldAuthors } from "../src/people/authors.ts";

async function board(services) {
  const device = await testDevice(await testRelay(), services);
  const asCodex = (name, input = {}, thread = "t-1") =>
    callOperation(device.session, sdkOperations[name], input, { caller: { ai: "codex", thread, certain: true } });
  return { ...device, tasks: device.client.tasks, asCodex };
}

test("history has each change with old and new values, the actor and the thread", async () => {
  const { tasks, asCodex } = await board();
  await tasks.create({ title: "First" });
  await tasks.create({ title: "Draft", description: "a" });
  await tasks.edit("2", { title: "Final", priority: "high", dependsOn: "1", description: "b" });
  await tasks.activity.add("2", { message: "No version." });
  await asCodex("tasks.claim", { id: "2" });

  const { history } = await tasks.history("2");
  expect(
    history.map(({ version, action, actor_display_name, thread_id }) => [
      version,
      action,
      actor_display_name,
      thread_id,
    ]),
  ).toEqual([
    [1, "create", "Tester", null],
    [2, "edit", "Tester", null],
    [3, "claim", "Codex", "t-1"],
  ]);
  expect(history[1].changes).toEqual([
    { field: "title", old: "Draft", new: "Final" },
    { field: "priority", old: null, new: "high" },
    { field: "depends_on", old: null, new: ["TASK-1"] },
    { field: "description", old: "a", new: "b" },
  ]);
  expect(history[2].changes).toEqual([
    { field: "status", old: "todo", new: "in_progress" },
    { field: "assignee", old: null, new: "Codex" },
  ]);
  expect(await tasks.history("2", { limit: 1 })).toEqual({ history: [history[2]], complete: false });
});

test("restore writes a new version, whose text carries the origin restore", async () => {
  const { tasks, session } = await board();
  const first = await tasks.create({ title: "One", description: "text", labels: "a", due: "2027-03-14" });
  await tasks.edit("1", { title: "Two", description: "", labels: "b", due: "none", priority: "low", assign: "user" });
  await tasks.block("1", { reasonText: "Why" });
  const { history } = await tasks.history("1");

  const restored = await tasks.restore("1", { toVersion: 1 });
  expect(restored).toEqual({ ...first, version: 4, updated_at: restored.updated_at });
  expect((await tasks.history("1")).history).toMatchObject([...history, { action: "restore" }]);
  const authors = await (await session.project()).read((view) => fieldAuthors(view, { id: first.task_id, version: 4 }));
  expect(authors.description.map(({ origin }) => origin)).toEqual([null, "restore"]);
  expect(await tasks.restore("1", { toVersion: 3 })).toMatchObject({ status: "blocked", blocked_reason: "Why" });
  await expect(tasks.restore("1", { toVersion: 9 })).rejects.toThrow("no version 9");
});

test("neither restore nor undo can bring back a cycle, or let an AI finish work", async () => {
  const { tasks, asCodex } = await board();
  await tasks.create({ title: "a", status: "done" });
  await tasks.create({ title: "b", dependsOn: "1" });
  await tasks.dependencies.remove("2", { target: "1" });
  await asCodex("tasks.edit", { id: "1", dependsOn: "2", status: "todo" });

  await expect(tasks.restore("2", { toVersion: 1 })).rejects.toMatchObject({ code: "CYCLE" });
  await expect(tasks.undo()).rejects.toMatchObject({ code: "CYCLE" });
  expect(await asCodex("tasks.restore", { id: "1", toVersion: 1 })).toMatchObject({ status: "awaiting_approval" });
});

test("each undo goes one change further back, a whole command at a time", async () => {
  const { tasks } = await board();
  await tasks.create({ title: "a" });
  await tasks.create({ title: "b" });
  await tasks.edit("1", { title: "A" });
  await tasks.done(["1", "2"], { message: "Both." });
  const undo = async () => (await tasks.undo()).tasks.map((task) => `${task.title} ${task.status} ${task.version}`);

  expect(await undo()).toEqual(["A todo 4", "b todo 3"]);
  expect(await undo()).toEqual(["a todo 5"]);
  expect(await undo()).toEqual(["b cancelled 4"]);
  expect(await undo()).toEqual(["a cancelled 6"]);
  await expect(tasks.undo()).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("undo takes back only my change, and keeps another's later edits", async () => {
  const { tasks, asCodex } = await board();
  await tasks.create({ title: "old", description: "one\ntwo\nthree", labels: ["keep", "gone"] });
  await tasks.edit("1", {
    title: "mine",
    priority: "high",
    description: "ONE\ntwo\nthree",
    addLabels: "mine",
    removeLabels: "gone",
  });
  await asCodex("tasks.edit", { id: "1", title: "theirs", description: "ONE\ntwo\nTHREE", addLabels: "theirs" });

  expect((await tasks.undo()).tasks).toMatchObject([
    {
      title: "theirs",
      priority: 0,
      description: "one\ntwo\nTHREE",
      labels: ["keep", "gone", "theirs"],
      undo: { kept: ["title"] },
    },
  ]);
  await expect(asCodex("tasks.undo", {}, "another-thread")).rejects.toMatchObject({ code: "NOT_FOUND" });
  await expect(tasks.undo()).rejects.toThrow("later edits stand on TASK-1");
  expect((await asCodex("tasks.undo")).tasks).toMatchObject([{ title: "mine", labels: ["keep", "gone"] }]);
});

test("undo leaves a value that another has set again", async () => {
  const { tasks, asCodex } = await board();
  await tasks.create({ title: "a" });
  await tasks.edit("1", { priority: "high" });
  for (const priority of ["low", "high"]) await asCodex("tasks.edit", { id: "1", priority });

  await expect(tasks.undo()).rejects.toThrow("TASK-1 (priority)");
});

test("a card's place is undone and restored whole, or not at all", async () => {
  const { tasks, asCodex } = await board();
  const order = async () => (await tasks.ready()).tasks.map(({ title }) => title);
  for (const [title, due] of Object.entries({ a: "2001-01-01", b: "2002-01-01", c: "2003-01-01" }))
    await tasks.create({ title, due });
  await tasks.reorder("2", { before: "1" });
  await tasks.reorder("3", { after: "2" });
  await asCodex("tasks.reorder", { id: "3", before: "2" });

  await expect(tasks.undo()).rejects.toThrow("TASK-3 (position)");
  expect(await order()).toEqual(["c", "b", "a"]);
  await tasks.restore("2", { toVersion: 1, only: "position" });
  expect(await order()).toEqual(["c", "a", "b"]);
});

test("undoing one write leaves what its author has done elsewhere since", async () => {
  const { tasks, session } = await board();
  let write = "";
  await callOperation(session, sdkOperations["tasks.create"], { title: "a" }, { onWrite: ({ id }) => (write = id) });
  await tasks.done("1");

  await expect(tasks.undo({ write })).rejects.toThrow("TASK-1 (status)");
  await tasks.undo();
  expect((await tasks.undo({ write })).tasks).toMatchObject([{ status: "cancelled" }]);
});

test("undo does not pass over a comment or a deletion, unless a task is named", async () => {
  const { tasks } = await board();
  await tasks.create({ title: "a" });
  await tasks.create({ title: "b" });
  await tasks.claim("1");
  await tasks.activity.add("1", { message: "Hello" });

  await expect(tasks.undo()).rejects.toThrow("was a comment on TASK-1");
  await tasks.delete("2", { confirm: true });
  await expect(tasks.undo()).rejects.toThrow("erased or moved TASK-2");
  expect((await tasks.undo("1")).tasks).toMatchObject([{ status: "todo", claimed_by: null, assignee_name: null }]);
});

test("a change that waits in the outbox can be undone", async () => {
  const { tasks, network } = await board();
  await tasks.create({ title: "a" });
  network.online = false;
  await tasks.edit("1", { title: "b" });
  expect((await tasks.undo()).tasks).toMatchObject([{ title: "a", pending: true }]);
  network.online = true;

  expect(await tasks.show("1")).toMatchObject({ title: "a", pending: false });
});

test("a rejection stands first until the work is handed in again", async () => {
  const { tasks, asCodex } = await board();
  await tasks.create({ title: "a" });
  await asCodex("tasks.submit", { id: "1" });
  await tasks.reject("1", { message: "Add a test." });
  await tasks.activity.add("1", { message: "Later talk." });
  await tasks.release("1");

  const claimed = await asCodex("tasks.claim");
  expect(Object.entries(claimed)[0]).toMatchObject(["rejection", { message: "Add a test.", author: "Tester" }]);
  await asCodex("tasks.submit", { id: "1" });
  await tasks.reopen("1");
  expect((await tasks.show("1")).rejection).toBeUndefined();
});

test("the inbox has reviews, questions and overdue work from every project", async () => {
  const { tasks, client, asCodex } = await board({ now: () => Date.parse("2027-03-10T12:00:00") });
  await tasks.create({ title: "late", due: "2027-03-09" });
  await tasks.create({ title: "today", due: "2027-03-10" });
  await tasks.create({ title: "late but done", due: "2027-03-01", status: "done" });
  await tasks.create({ title: "asks" });
  await asCodex("tasks.block", { id: "4", reasonText: "Which colour?", reasonCode: "needs_user_input" });
  await tasks.block("2", { reasonText: "Upstream", reasonCode: "external_dependency" });
  await client.projects.create("site");
  await tasks.create({ title: "handed in", status: "awaiting_approval", project: "site" });

  expect(
    (await client.inbox()).items.map(({ kind, project, title, detail }) => [kind, project, title, detail]),
  ).toEqual([
    ["question", "default", "asks", "Which colour?"],
    ["review", "site", "handed in", null],
    ["overdue", "default", "late", null],
  ]);
  expect((await client.inbox({ project: "site" })).items).toHaveLength(1);
});

test("a project can offer its new tasks to runners by default", async () => {
  const { tasks, client } = await board();
  const offered = async (input) => (await tasks.create({ title: "a", ...input })).auto_claim;

  expect(await offered()).toBe(false);
  await client.projects.settings({ autoClaim: "on" });
  expect([await offered(), await offered({ autoClaim: false }), await offered({ assign: "user" })]).toEqual([
    true,
    false,
    false,
  ]);
});
