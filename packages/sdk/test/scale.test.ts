import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { createClient, LIMITS, memoryStore } from "../../../test/support/sdk.ts";
import { linkOperations } from "../../agents/src/links/operations.ts";

/** A board whose store counts the bytes that are read from it, which unlike time is the same on every machine. */
async function meteredBoard(intents) {
  const store = memoryStore();
  let bytes = 0;
  let reads = 0;
  const size = (found) =>
    Array.isArray(found) ? found.reduce((sum, item) => sum + size(item), 0) : (found?.length ?? 0);
  const metered = (transaction) => {
    const counted = (method) => async (argument) => {
      const found = await transaction[method](argument);
      bytes += size(found);
      reads++;
      return found;
    };
    const [get, getMany, range] = ["get", "getMany", "range"].map(counted);
    return { get, getMany, range, write: (batch) => transaction.write(batch), scrub: () => transaction.scrub() };
  };
  const through = (method) => (work, options) => store[method]((transaction) => work(metered(transaction)), options);
  const { session, client, network } = await testDevice(await testRelay(), {
    store: { read: through("read"), write: through("write"), close: () => store.close() },
  });
  const project = await session.project();
  for (let start = 0; start < intents.length; start += 1000) {
    await project.write({ plan: async () => intents.slice(start, start + 1000), result() {} });
  }
  async function bytesRead(call) {
    bytes = 0;
    await call();
    return bytes;
  }
  async function readsMade(call) {
    reads = 0;
    await call();
    return reads;
  }
  return { readsMade, tasks: client.tasks, client, project, network, bytesRead };
}

const create = (status, card = {}, task = randomUUID()) => ({
  type: "create",
  task,
  status,
  assignee: null,
  card: { title: "Some work", ...card },
});
const times = (length, make) => Array.from({ length }, make);
/** About two index pages. The 20,000 finished tasks fill more than forty. */
const FEW_PAGES = 120_000;

test("listing 50 open tasks, and claiming one, read little beside 20,000 finished ones", async () => {
  const { tasks, bytesRead } = await meteredBoard(
    Array.from({ length: 20_050 }, (_, n) => create(n % 401 ? "done" : "todo")),
  );

  expect(await bytesRead(() => tasks.list())).toBeLessThan(4 * FEW_PAGES);
  expect((await tasks.list()).tasks).toHaveLength(50);
  expect(await bytesRead(() => tasks.claim())).toBeLessThan(4 * FEW_PAGES);
  expect(await bytesRead(() => tasks.list({ all: true }))).toBeGreaterThan(20 * FEW_PAGES);
});

test("prime finds a person's task among 20,000 ready ones without reading them", async () => {
  const { tasks, project, bytesRead } = await meteredBoard(times(20_000, () => create("todo")));
  const { prime } = createClient(project.session, linkOperations);
  const primed = async () => (await prime()).tasks.map(({ name }) => name);
  await tasks.edit(["19000", "19500"], { assign: "user" });
  await tasks.edit("19500", { assign: "unassigned" });

  expect(await bytesRead(prime)).toBeLessThan(4 * FEW_PAGES);
  expect(await primed()).toEqual(["TASK-19000"]);
  await tasks.done("19000");
  expect(await primed()).toEqual([]);
});

test("a page of large entries is read without the rest of the log", async () => {
  const { project, bytesRead } = await meteredBoard([]);
  for (let commit = 0; commit < 12; commit++) {
    const description = "x".repeat(LIMITS.pageBytes / 50);
    await project.write({ plan: async () => times(20, () => ({ ...create("todo"), description })), result() {} });
  }
  const page = () => project.local.read(({ log }) => log.entriesAfter(0));
  const before = await bytesRead(page);
  for (let commit = 0; commit < 3; commit++) {
    await project.write({ plan: async () => times(200, () => create("todo")), result() {} });
  }

  expect((await page()).length).toBeLessThan(6);
  expect(await bytesRead(page)).toBe(before);
});

test("a chain of 5,000 dependencies grows cheaply at both ends, and its cycle is still found", async () => {
  const ids = Array.from({ length: 5000 }, () => randomUUID());
  const chain = ids.map((id, n) => create("todo", { dependsOn: ids.slice(Math.max(0, n - 1), n) }, id));
  const { tasks, bytesRead, readsMade } = await meteredBoard([...chain, create("todo"), create("todo")]);

  expect(await bytesRead(() => tasks.dependencies.add("5001", { target: "5000" }))).toBeLessThan(2 * FEW_PAGES);
  expect(await bytesRead(() => tasks.dependencies.add("1", { target: "5002" }))).toBeLessThan(2 * FEW_PAGES);
  expect(await bytesRead(() => tasks.show("2500"))).toBeLessThan(FEW_PAGES);
  await expect(tasks.dependencies.add("5002", { target: "5001" })).rejects.toThrow(
    /TASK-5002 → TASK-5001 → .*\(4982 more\).* → TASK-1 → TASK-5002/,
  );
  expect((await tasks.waves()).waves).toHaveLength(5002);
  // Both searches are long here, so they turn to the pages.
  expect(await readsMade(() => tasks.dependencies.add("3500", { target: "1500" }))).toBeLessThan(600);
  expect(await bytesRead(() => tasks.reorder("10", { before: "2500" }))).toBeLessThan(2 * FEW_PAGES);
  expect(await bytesRead(() => tasks.delete("2500", { confirm: true }))).toBeLessThan(2 * FEW_PAGES);
});

test("a task's versions, and a page of its activity, are read without its 3,000 comments", async () => {
  const task = randomUUID();
  const comment = () => ({ type: "comment", task, comment: randomUUID(), content: { message: "Noted" } });
  const { tasks, bytesRead } = await meteredBoard([create("todo", {}, task), create("todo"), ...times(3000, comment)]);
  const calls = [
    (id) => tasks.edit(id, { title: "Renamed" }),
    (id) => tasks.show(id, { comments: 3 }),
    (id) => tasks.history(id),
    () => tasks.undo(),
    (id) => tasks.restore(id, { toVersion: 2 }),
    (id) => tasks.undo(id),
    (id) => tasks.activity.add(id, { message: "One more" }),
    (id) => tasks.activity.list(id, { limit: 5 }),
  ];

  const plain = [];
  for (const call of calls) plain.push(await bytesRead(() => call("2")));
  for (const [index, call] of calls.entries()) {
    expect(await bytesRead(() => call("1")), String(call)).toBeLessThan(plain[index] + 6000);
  }
  const { entries } = await tasks.activity.list("1");
  expect(entries).toHaveLength(3002);
  expect((await tasks.activity.list("1", { newestFirst: true })).entries).toEqual(entries.toReversed());
});

test("undo finds the last change without reading the entries that came after it", async () => {
  const { tasks, project, bytesRead } = await meteredBoard([create("todo")]);
  await tasks.edit("1", { title: "Renamed" });
  for (let id = 0; id < 200; id++) {
    await project.write({ plan: async () => [{ type: "record", kind: "note", id: `n${id}`, value: {} }], result() {} });
  }

  expect(await bytesRead(() => tasks.undo())).toBeLessThan(30_000);
  expect((await tasks.show("1")).title).toBe("Some work");
});

test("a command reads no more with 300 writes in the outbox than with 30", async () => {
  const { tasks, client, network, bytesRead } = await meteredBoard([create("todo"), create("todo")]);
  network.online = false;
  async function costsAfter(writes) {
    for (let turn = 0; turn < writes; turn++) await tasks.edit("1", { title: `Turn ${turn}` });
    await tasks.search("turn");
    const calls = [() => tasks.create({ title: "More" }), () => tasks.show("2"), () => tasks.list()];
    const costs = [];
    for (const call of [...calls, () => tasks.search("more")]) costs.push(await bytesRead(call));
    return costs;
  }

  const few = await costsAfter(30);
  for (const [index, cost] of (await costsAfter(270)).entries()) expect(cost).toBeLessThan(few[index] * 1.5);
  const { tasks: forecast } = await tasks.list();
  expect(forecast.map(({ pending }) => pending)).toEqual([true, false, true, true]);
  network.online = true;
  await client.sync();
  const versions = (list) => list.map(({ title, version }) => [title, version]);
  expect(versions((await tasks.list()).tasks)).toEqual(versions(forecast));
});

test("the board's columns, counts and inbox read little among 8,000 open and 8,000 finished tasks", async () => {
  const { tasks, client, bytesRead } = await meteredBoard(
    Array.from({ length: 16_000 }, (_, n) => create(n % 2 ? "done" : "todo")),
  );

  expect(await bytesRead(() => client.inbox({ limit: 1 }))).toBeLessThan(3 * FEW_PAGES);
  expect(await bytesRead(() => tasks.board({ recent: true, limit: 40 }))).toBeLessThan(4 * FEW_PAGES);
  expect(await bytesRead(() => tasks.stats({ brief: true }))).toBeLessThan(5 * FEW_PAGES);
  expect(await bytesRead(() => tasks.list({ sort: "title", limit: 1 }))).toBeGreaterThan(5 * FEW_PAGES);
});

test("sync and the inbox wait for several projects' replies at once", async () => {
  const { client, network } = await meteredBoard([]);
  for (const name of ["one", "two", "three"]) await client.projects.create(name);
  const waits = { now: 0, most: 0 };
  network.alter = async (_method, reply) => {
    waits.most = Math.max(waits.most, ++waits.now);
    await sleep(50);
    waits.now--;
    return reply;
  };

  for (const call of [() => client.sync(), () => client.inbox()]) {
    waits.most = 0;
    await call();
    expect(waits.most).toBe(4);
  }
});
