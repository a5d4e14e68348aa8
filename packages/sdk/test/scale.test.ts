import { randomUUID } from "node:crypto";
import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { memoryStore } from "../src/index.ts";

/** A board whose store counts the bytes that are read from it, which unlike time is the same on every machine. */
async function meteredBoard(intents) {
  const store = memoryStore();
  let bytes = 0;
  const size = (found) =>
    Array.isArray(found) ? found.reduce((sum, item) => sum + size(item), 0) : (found?.length ?? 0);
  const metered = (transaction) => {
    const counted = (method) => async (argument) => {
      const found = await transaction[method](argument);
      bytes += size(found);
      return found;
    };
    const [get, getMany, range] = ["get", "getMany", "range"].map(counted);
    return { get, getMany, range, write: (batch) => transaction.write(batch), scrub: () => transaction.scrub() };
  };
  const through = (method) => (work, options) => store[method]((transaction) => work(metered(transaction)), options);
  const { session, client } = await testDevice(await testRelay(), {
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
  return { tasks: client.tasks, bytesRead };
}

const create = (status, card = {}, task = randomUUID()) => ({
  type: "create",
  task,
  status,
  assignee: null,
  card: { title: "Some work", ...card },
});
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

test("a chain of 5,000 dependencies grows cheaply at both ends, and its cycle is still found", async () => {
  const ids = Array.from({ length: 5000 }, () => randomUUID());
  const chain = ids.map((id, n) => create("todo", { dependsOn: ids.slice(Math.max(0, n - 1), n) }, id));
  const { tasks, bytesRead } = await meteredBoard([...chain, create("todo"), create("todo")]);

  expect(await bytesRead(() => tasks.dependencies.add("5001", { target: "5000" }))).toBeLessThan(2 * FEW_PAGES);
  expect(await bytesRead(() => tasks.dependencies.add("1", { target: "5002" }))).toBeLessThan(2 * FEW_PAGES);
  expect(await bytesRead(() => tasks.show("2500"))).toBeLessThan(FEW_PAGES);
  await expect(tasks.dependencies.add("5002", { target: "5001" })).rejects.toThrow(
    /TASK-5002 → TASK-5001 → .*\(4982 more\).* → TASK-1 → TASK-5002/,
  );
  expect((await tasks.waves()).waves).toHaveLength(5002);
});
