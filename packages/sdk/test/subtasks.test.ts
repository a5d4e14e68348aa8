import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";

const titles = (tasks) => tasks.map((task) => task.title);

/** epic ─ a ─ a1, a2; b */
async function epic() {
  const device = await testDevice(await testRelay());
  const { tasks } = device.client;
  await tasks.create({ title: "epic" });
  for (const [title, parent] of Object.entries({ a: "1", b: "1", a1: "2", a2: "2" }))
    await tasks.create({ title, parent });
  const outline = async (...input) =>
    (await tasks.tree(...input)).tasks.map((row) => "-".repeat(row.depth) + row.title);
  return { ...device, tasks, outline };
}

test("the tree shows subtasks in order, with progress over every depth", async () => {
  const { tasks, outline } = await epic();
  await tasks.done("4");
  await tasks.create({ title: "finished", status: "done" });

  expect(await outline()).toEqual(["epic", "-a", "--a1", "--a2", "-b"]);
  expect(await outline("2")).toEqual(["a", "-a1", "-a2"]);
  expect(await outline({ all: true })).toContain("finished");
  expect((await tasks.tree()).tasks[0].progress).toEqual({ closed: 1, total: 4 });
  expect(await tasks.show("1")).toMatchObject({
    subtask_progress: { closed: 0, total: 2 },
    progress: { closed: 1, total: 4 },
    subtasks: [{ title: "a" }, { title: "b" }],
  });
});

test("random reorders give the order that moving items in an array gives, and due dates are still found", async () => {
  const { client, session } = await testDevice(await testRelay());
  const { tasks } = client;
  const ids = (list) => list.tasks.map((task) => task.short_id);
  const days = [undefined, "2001-01-01", "2002-01-01", "2099-01-01"];
  const dues = new Map();
  let seed = 7;
  const pick = (items) => {
    seed = (seed * 48271) % 2147483647;
    return items[seed % items.length];
  };
  let order = [];
  for (let step = 0; step < 120; step++) {
    if (order.length < 9 || step % 30 === 0) {
      const due = pick(days);
      dues.set((await tasks.create({ title: "t", due, priority: pick([0, 3]) })).short_id, due);
      order = ids(await tasks.list());
      continue;
    }
    const moved = [...new Set([pick(order), pick(order)])];
    order = order.filter((id) => !moved.includes(id));
    const [anchor, side] = [pick(order), pick(["before", "after"])];
    order.splice(order.indexOf(anchor) + Number(side === "after"), 0, ...moved);
    await tasks.reorder(moved, { [side]: anchor, takePriority: true });
    expect(ids(await tasks.list())).toEqual(order);
    const overdue = order.filter((id) => dues.get(id) < "2003");
    expect(ids(await tasks.list({ dueBefore: "2003-01-01" }))).toEqual(overdue);
    const due = await (await session.project()).read((view) => view.index.dueBy("todo", 1_100_000_000));
    expect(due.map(({ number }) => `TASK-${number}`)).toEqual(overdue);
  }
  expect(ids(await tasks.ready())).toEqual(order);
});

test("reordering crosses parents, says when priority outranks it, and is undone whole", async () => {
  const { tasks, outline, notices } = await epic();
  await tasks.edit("4", { priority: "high" });
  await tasks.reorder("5", { before: "4" });

  expect(await outline("2")).toEqual(["a", "-a2", "-a1"]);
  expect(notices.at(-1).message).toContain("differ in priority");
  await expect(tasks.reorder("4")).rejects.toMatchObject({ code: "USAGE" });
  await expect(tasks.reorder(["3", "4"], { after: "4" })).rejects.toThrow("beside itself");
  const listed = async () => (await tasks.list()).tasks.map((task) => [task.short_id, task.status, task.priority]);
  const before = await listed();
  await tasks.reorder("3", { before: "4", takePriority: true, status: "blocked", reasonText: "A key" });
  await tasks.edit("4", { due: "2001-01-01" });
  expect((await listed())[0]).toEqual(["TASK-3", "blocked", 3]);
  await tasks.undo();
  await tasks.undo();
  expect(await listed()).toEqual(before);
});

test("finishing a parent with open subtasks needs a choice", async () => {
  const { tasks } = await epic();

  await expect(tasks.done("1")).rejects.toThrow("TASK-2, TASK-3, TASK-4, TASK-5");
  await expect(tasks.edit("2", { status: "cancelled" })).rejects.toThrow("still open under TASK-2");
  expect(titles((await tasks.done("2", { keepSubtasks: true })).open_subtasks)).toEqual(["a1", "a2"]);
  await expect(tasks.done(["1", "3"])).rejects.toThrow("TASK-4, TASK-5");
  await tasks.done("4");
  await tasks.cancel("1", { withSubtasks: true });
  expect((await tasks.tree("1")).tasks.map((row) => row.status)).toEqual([
    "cancelled",
    "done",
    "done",
    "cancelled",
    "cancelled",
  ]);
});

test("deleting a parent needs a choice too", async () => {
  const { tasks, outline } = await epic();
  await tasks.dependencies.add("3", { target: "2" });

  await expect(tasks.delete("2", { confirm: true })).rejects.toThrow("TASK-4, TASK-5");
  const { kept, unblocked } = await tasks.delete("2", { confirm: true, keepSubtasks: true });
  expect([titles(kept), titles(unblocked)]).toEqual([["a1", "a2"], ["b"]]);
  expect(await outline()).toEqual(["epic", "-b", "-a1", "-a2"]);
  expect((await tasks.delete("1", { confirm: true, withSubtasks: true })).deleted).toHaveLength(4);
  expect(await outline()).toEqual([]);
});

test("subtasks go 32 deep and no deeper, also by moving a subtree", async () => {
  const { tasks } = await epic();
  let parent = (await tasks.create({ title: "root" })).short_id;
  for (let depth = 1; depth <= 32; depth++) parent = (await tasks.create({ title: `${depth}`, parent })).short_id;

  await expect(tasks.create({ title: "33", parent })).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  await expect(tasks.edit("1", { parent: "36" })).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });
  await tasks.edit("1", { parent: "35" });
});

test("parents that two writers made each other's are reported, and nothing loops", async () => {
  const { tasks, session, outline } = await epic();
  const [top, leaf] = [await tasks.show("1"), await tasks.show("4")];
  const edit = { type: "edit", task: top.task_id, set: { parent: leaf.task_id } };
  await (await session.project()).write({ plan: async () => [edit], result() {} });

  expect((await tasks.tree()).cycles.map((cycle) => titles(cycle).sort())).toEqual([["a", "a1", "epic"]]);
  expect(await outline("1")).toEqual(["epic", "-a", "--a1", "--a2", "-b"]);
  expect(titles((await tasks.show("1")).cycle)).toEqual(["epic", "a", "a1"]);
  await tasks.delete(["1", "2"], { confirm: true, keepSubtasks: true });
  expect((await tasks.tree()).cycles).toEqual([]);
});
