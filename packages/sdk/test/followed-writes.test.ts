import { expect, onTestFinished, test, vi } from "vitest";
import { fail } from "../../../test/support/sdk.ts";
import { testTeam } from "../../../test/support/team.ts";

test("a board's write needs no sync first, and comes out the same when its watch has missed news", async () => {
  // Heads fall due by the clock.
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() });
  onTestFinished(() => void vi.useRealTimers());
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
  const { client, session, network } = alice;
  await client.tasks.create({ title: "Work" });
  const project = await session.project();
  const calls = [];
  let release: () => void;
  const released = new Promise<void>((resolve) => (release = resolve));
  network.alter = (method, reply) => {
    if (method === "wait") return released.then(() => reply);
    calls.push(method);
    return reply;
  };
  const updates = project.watch();
  await updates.next();
  session.readLocally.add(project.id);
  await expect.poll(() => session.level.has(project.id), { timeout: 15_000 }).toBe(true);
  async function requestsOf(call) {
    calls.length = 0;
    await call();
    return [...calls];
  }

  expect(await requestsOf(() => client.tasks.edit("1", { priority: "high" }))).toEqual(["push"]);
  expect(await requestsOf(() => client.runs.list({ task: "1" }))).toEqual([]);

  await bob.client.tasks.edit("1", { title: "Renamed" });
  await client.tasks.edit("1", { addLabels: "ops" });
  // By its own copy, the first of these changes nothing and the second names no task.
  await bob.client.tasks.edit("1", { priority: "low" });
  await client.tasks.edit("1", { priority: "high" });
  await bob.client.tasks.create({ title: "Unheard of" });
  await client.tasks.activity.add("2", { message: "Seen" });
  expect(await bob.client.tasks.show("1")).toMatchObject({ title: "Renamed", labels: ["ops"], priority_level: "high" });

  const { alter } = network;
  network.alter = (method, reply) => (method === "push" ? fail("RELAY_UNREACHABLE", "Cut off.") : alter(method, reply));
  await client.tasks.activity.add("2", { message: "Once" });
  network.alter = alter;
  const { entries } = await bob.client.tasks.activity.list("2");
  expect(entries.flatMap(({ message }) => message ?? [])).toEqual(["Seen", "Once"]);

  vi.setSystemTime(Date.now() + 61_000);
  expect(await requestsOf(() => client.tasks.edit("1", { priority: "low" }))).toEqual(["pull", "push"]);
  release();
  await updates.return(undefined);
});
