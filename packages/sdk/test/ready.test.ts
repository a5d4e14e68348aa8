import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { callOperation, sdkOperations } from "../src/index.ts";

const HOUR = 3_600_000;
const titles = (tasks) => tasks.map((task) => task.title);

async function board() {
  const clock = { now: Date.parse("2027-03-01T12:00:00Z") };
  const device = await testDevice(await testRelay(), { now: () => clock.now });
  const asAi = (ai, name, input = {}) =>
    callOperation(device.session, sdkOperations[name], input, { caller: { ai, thread: "t-1", certain: true } });
  return { ...device, tasks: device.client.tasks, clock, asAi };
}

test("ready lists what can start now, by priority, due date and position", async () => {
  const { tasks, clock } = await board();
  await tasks.create({ title: "plain" });
  await tasks.create({ title: "waits", dependsOn: "1", priority: "urgent" });
  await tasks.create({ title: "parent", priority: "urgent" });
  await tasks.create({ title: "child", parent: "3" });
  await tasks.create({ title: "later", startAt: "2027-03-01T13:00Z", priority: "high" });
  await tasks.create({ title: "due", due: "2027-04-01" });
  await tasks.create({ title: "low", priority: "low" });
  await tasks.create({ title: "backlog", status: "backlog" });

  expect(titles((await tasks.ready()).tasks)).toEqual(["low", "due", "plain", "child"]);
  expect((await tasks.ready({ limit: 2 })).complete).toBe(false);
  expect(await tasks.show("2")).toMatchObject({ waiting_on: ["TASK-1"] });
  expect(titles((await tasks.cancel("1")).unblocked)).toEqual(["waits"]);
  expect(titles((await tasks.done("4")).unblocked)).toEqual(["parent"]);
  clock.now += HOUR;
  expect(titles((await tasks.ready()).tasks)).toEqual(["waits", "parent", "later", "low", "due"]);
  await tasks.reopen("1");
  expect(titles((await tasks.ready()).tasks)).not.toContain("waits");
});

test("claim takes the best task that is free or the caller's, and then says why there is none", async () => {
  const { tasks, asAi } = await board();
  await tasks.create({ title: "assistant's", assign: "openmates", priority: "urgent" });
  await tasks.create({ title: "mine", assign: "user", priority: "high" });
  await tasks.create({ title: "free" });
  await tasks.create({ title: "waits", dependsOn: "3" });

  expect(await asAi("codex", "tasks.claim")).toMatchObject({ title: "free", claimed_by: "Codex" });
  await expect(asAi("codex", "tasks.claim", { id: "1" })).rejects.toThrow("assigned to OpenMates");
  expect(await tasks.claim({ deliveryId: "once" })).toMatchObject({ title: "mine", claimed_by: "Tester" });
  expect(await tasks.claim({ deliveryId: "once" })).toMatchObject({ title: "mine" });
  await expect(tasks.claim()).rejects.toMatchObject({
    code: "NOTHING_READY",
    message: expect.stringContaining("Waiting for other tasks: 1"),
  });
  expect(await asAi("openmates", "tasks.claim")).toMatchObject({ title: "assistant's" });
});

test("two workers with one identity ask for the only ready task: one gets it", async () => {
  const { tasks } = await board();
  await tasks.create({ title: "only" });
  const results = await Promise.allSettled([tasks.claim(), tasks.claim()]);

  expect(results.map((result) => result.value?.title ?? result.reason.code)).toEqual(["only", "NOTHING_READY"]);
});

test("naming an assignee turns auto-claim off, and a claim does not", async () => {
  const { tasks, asAi } = await board();
  await tasks.create({ title: "not offered", priority: "high" });
  await tasks.create({ title: "offered", autoClaim: true });

  expect(await asAi("codex", "tasks.claim", { autoClaim: true })).toMatchObject({ title: "offered" });
  expect(await tasks.release("2")).toMatchObject({ auto_claim: true, assignee_type: "unassigned" });
  expect(await tasks.edit("2", { assign: "user" })).toMatchObject({ auto_claim: false });
  expect(await tasks.create({ title: "both", autoClaim: true, assign: "user" })).toMatchObject({ auto_claim: false });
});

test("auto-claim that is asked for stays on a task that is assigned to an AI", async () => {
  const { tasks } = (await testDevice(await testRelay())).client;
  expect(await tasks.create({ title: "a", autoClaim: true, assign: "command" })).toMatchObject({ auto_claim: true });
  expect(await tasks.edit("1", { assign: "acp" })).toMatchObject({ auto_claim: false });
  expect(await tasks.edit("1", { assign: "command", autoClaim: true })).toMatchObject({ auto_claim: true });
});

test("a claim goes quiet when nothing happens on its task, and a comment wakes it", async () => {
  const { tasks, asAi, clock } = await board();
  await tasks.create({ title: "agent's" });
  await tasks.create({ title: "person's" });
  const { claimed_at } = await asAi("codex", "tasks.claim");
  await tasks.claim();
  clock.now += 2 * HOUR;

  expect((await tasks.claims({ quiet: true })).tasks).toMatchObject([{ title: "agent's", quiet_since: claimed_at }]);
  expect((await tasks.list()).tasks.map((task) => task.quiet_since)).toEqual([claimed_at, undefined]);
  await tasks.activity.add("1", { message: "Still going." });
  expect((await tasks.claims({ quiet: true })).tasks).toEqual([]);
  clock.now += 72 * HOUR;
  expect((await tasks.claims({ quiet: true })).tasks).toHaveLength(2);
});

test("waves group open tasks by what they wait on", async () => {
  const { tasks } = await board();
  await tasks.create({ title: "a" });
  await tasks.create({ title: "b", dependsOn: "1" });
  await tasks.create({ title: "epic" });
  await tasks.create({ title: "c", dependsOn: ["1", "2"], parent: "3" });
  await tasks.create({ title: "d" });
  const waves = async () => (await tasks.waves()).waves.map((wave) => titles(wave.tasks));

  expect(await waves()).toEqual([["a", "d"], ["b"], ["c"], ["epic"]]);
  await tasks.done("1");
  expect(await waves()).toEqual([["b", "d"], ["c"], ["epic"]]);
});

test("dependencies are added, listed from both ends and removed", async () => {
  const { tasks } = await board();
  for (const title of ["a", "b", "c"]) await tasks.create({ title });
  await tasks.dependencies.add("2", { target: "1" });
  await tasks.dependencies.add("3", { target: "2" });

  expect(await tasks.dependencies.list("2")).toMatchObject({
    dependencies: [{ title: "a" }],
    dependants: [{ title: "c" }],
    cycle: null,
  });
  await expect(tasks.dependencies.add("1", { target: "3" })).rejects.toThrow("TASK-1 → TASK-3 → TASK-2 → TASK-1");
  await expect(tasks.edit("3", { parent: "1" })).rejects.toThrow("TASK-1 → TASK-3 → TASK-2 → TASK-1");
  await expect(tasks.create({ title: "d", parent: "1", dependsOn: "2" })).rejects.toThrow("TASK-1 → the new task");
  await expect(tasks.edit(["1", "2"], { dependsOn: "2" })).rejects.toMatchObject({ code: "CYCLE" });
  await expect(tasks.dependencies.remove("1", { target: "2" })).rejects.toThrow("Swap the two");
  // The edge that would have closed the cycle goes in the same write.
  await tasks.edit("2", { parent: "1", dependsOn: "none" });
  expect((await tasks.dependencies.remove("3", { target: "2" })).depends_on).toEqual([]);
});

test("a cycle that two writers made between them is reported by every reader", async () => {
  const { tasks, session } = await board();
  const ids = [];
  for (const title of ["a", "b", "c"]) ids.push((await tasks.create({ title })).task_id);
  const edge = (from, to) => ({ type: "edit", task: ids[from], add: { dependsOn: [ids[to]] } });
  await (await session.project()).write({ plan: async () => [edge(0, 1), edge(1, 0), edge(2, 1)], result() {} });

  const plan = await tasks.waves();
  expect([plan.waves, titles(plan.stuck), plan.cycles.map(titles)]).toEqual([[], ["a", "b", "c"], [["a", "b"]]]);
  expect(titles((await tasks.show("2")).cycle)).toEqual(["b", "a"]);
  expect((await tasks.dependencies.list("3")).cycle).toBeNull();
  await expect(tasks.claim()).rejects.toThrow("TASK-1 → TASK-2 → TASK-1");
  await tasks.dependencies.remove("1", { target: "2" });
  expect(titles((await tasks.ready()).tasks)).toEqual(["a"]);
});

test("criteria are ticked by number", async () => {
  const { tasks } = await board();
  await tasks.create({ title: "a", criteria: ["builds", "passes"] });
  await tasks.criteria.add("1", "is documented");
  await tasks.criteria.check("1", [1, 3]);
  await tasks.criteria.uncheck("1", 1);

  expect((await tasks.criteria.remove("1", 2)).criteria).toEqual([
    { text: "builds", done: false },
    { text: "is documented", done: true },
  ]);
  await expect(tasks.criteria.check("1", 3)).rejects.toThrow("no criterion 3: it has 2");
});

test("a task records the one that it was discovered from, and does not wait for it", async () => {
  const { tasks } = await board();
  const first = await tasks.create({ title: "a" });

  expect(await tasks.create({ title: "b", discoveredFrom: "1" })).toMatchObject({
    discovered_from: first.task_id,
    related: [{ title: "a" }],
  });
  expect((await tasks.ready()).tasks).toHaveLength(2);
});
