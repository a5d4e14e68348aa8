import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { callOperation, sdkOperations } from "../src/index.ts";

async function take(iterator, count) {
  const items = [];
  while (items.length < count) items.push((await iterator.next()).value);
  return items;
}

/** A second process on the same state. */
const sibling = (relay, { session }) =>
  testDevice(relay, { store: session.services.store, keyStore: session.services.keyStore });

test("watch gives each change to a task once, in order, and resumes from a cursor", async () => {
  const { client } = await testDevice(await testRelay());
  await client.tasks.create({ title: "Before" });
  const stream = client.watch();
  await stream.ready;

  await client.tasks.create({ title: "Watched" });
  await client.tasks.done("2", { message: "Shipped" });
  await client.tasks.delete("1", { confirm: true });

  const events = await take(stream[Symbol.asyncIterator](), 4);
  expect(events).toMatchObject([
    { type: "created", short_id: "TASK-2", task: { title: "Watched" } },
    { type: "comment_added", entry: { message: "Shipped" } },
    { type: "updated", entry: { next_status: "done" } },
    { type: "deleted", short_id: "TASK-1", task: null },
  ]);
  expect(await take(client.watch({ after: events[1].cursor })[Symbol.asyncIterator](), 2)).toEqual(events.slice(2));
  await expect(client.watch({ after: `2.0.${"0".repeat(16)}` }).ready).rejects.toMatchObject({ code: "NOT_FOUND" });
  await client.close();
});

test("a watch event says who acted and which fields changed", async () => {
  const { client, session } = await testDevice(await testRelay());
  await client.tasks.create({ title: "Before", labels: ["a"] });
  await client.tasks.edit("1", { priority: "low" });
  const stream = client.watch();
  await stream.ready;

  await client.tasks.edit("1", { title: "After", labels: [], description: "More" });
  const caller = { ai: "codex", thread: "t", certain: true };
  await callOperation(session, sdkOperations["tasks.claim"], { id: "1" }, { caller });
  await client.tasks.activity.add("1", { message: "Hello" });
  await client.tasks.create({ title: "New", due: "2031-03-14" });

  const person = { actor_type: "user", actor_identity: null, actor_display_name: "Tester" };
  expect(await take(stream[Symbol.asyncIterator](), 4)).toMatchObject([
    { ...person, changed: ["title", "labels", "description"] },
    { actor_identity: "codex", actor_display_name: "Codex", account_name: "Tester", changed: ["status", "assignee"] },
    { ...person, type: "comment_added", changed: [] },
    { ...person, type: "created", changed: ["title", "status", "due"] },
  ]);
  await client.close();
});

test("a project's watch sees what another process queues, and sends it once the relay is back", async () => {
  const relay = await testRelay();
  const watcher = await testDevice(relay);
  const project = await watcher.session.project();
  const other = await sibling(relay, watcher);
  watcher.network.online = other.network.online = false;
  const updates = project.watch();
  expect((await updates.next()).value).toMatchObject({ reset: true, online: false });

  const { task_id } = await other.client.tasks.create({ title: "Queued elsewhere" });
  expect((await updates.next()).value).toMatchObject({ queued: [task_id], changes: [] });

  watcher.network.online = true;
  const landed = [];
  for await (const { changes, online } of updates) {
    landed.push(...changes);
    if (online && landed.length > 0) break;
  }
  expect(landed).toMatchObject([{ subject: task_id, change: { type: "task.create" } }]);
});

test("a signal or closing the client ends a watch that is waiting", async () => {
  const { client } = await testDevice(await testRelay());
  const stop = new AbortController();
  const [first, second] = [{ signal: stop.signal }, {}].map((options) =>
    client.watch(options)[Symbol.asyncIterator]().next(),
  );
  await new Promise((resolve) => setTimeout(resolve, 200));

  stop.abort();
  expect(await first).toMatchObject({ done: true });
  await client.close();
  expect(await second).toMatchObject({ done: true });
});

test("a watch stops with an integrity error when the relay loses the log", async () => {
  const { session, network } = await testDevice(await testRelay());
  const updates = (await session.project()).watch();
  await updates.next();

  const old = network.relay;
  network.relay = await testRelay();
  old.drain();

  await expect(updates.next()).rejects.toMatchObject({ code: "INTEGRITY_ERROR" });
});
