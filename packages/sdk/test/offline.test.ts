import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { testDevice } from "../../../test/support/devices.ts";
import { hostedTeam } from "../../../test/support/hosts.ts";
import { testTeam } from "../../../test/support/team.ts";
import { fail } from "../src/index.ts";

/** Ann stays online. Bob has seen TASK-1 and is now offline, until `back()`. */
async function apart(fields = {}, { bobIs = "member" } = {}) {
  const { ann, bob, relay } = await testTeam({ ann: "owner", bob: bobIs });
  await ann.client.tasks.create({ title: "Original", ...fields });
  await bob.client.sync();
  bob.network.online = false;
  async function back() {
    bob.network.online = true;
    return (await bob.client.sync()).projects[0];
  }
  return { ann, bob, relay, back, online: ann.client.tasks, offline: bob.client.tasks };
}

const told = ({ notices }, kind) => notices.filter((notice) => notice.kind === kind).map(({ message }) => message);

test("reads say how old they are, and queued tasks can be edited, commented on and depended on", async () => {
  const { bob, offline, online, back } = await apart();

  const { task_id, short_id, pending } = await offline.create({ title: "Queued" });
  await offline.edit(task_id, { priority: "high" });
  await offline.activity.add(task_id.slice(0, 8), { message: "A note" });
  await offline.edit("1", { dependsOn: [task_id] });

  expect([short_id, pending]).toEqual([null, true]);
  expect((await offline.list()).tasks).toMatchObject([{ pending: true }, { pending: true }]);
  expect(told(bob, "queued")).toHaveLength(4);
  expect(told(bob, "offline")[0]).toMatch(/as of about 1 minute ago/);
  await expect(offline.claim("1")).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
  expect(await back()).toMatchObject({ queued: 0, rejected: [] });
  expect(await online.show("2")).toMatchObject({ task_id, priority_level: "high" });
  expect((await online.show("1")).depends_on).toEqual([task_id]);
});

test("edits to different fields, labels, criteria and lines all stay, and nobody is told of a conflict", async () => {
  const { ann, bob, online, offline, back } = await apart({
    description: "a\nb\nc",
    labels: ["old", "gone"],
    criteria: ["x", "y"],
  });
  await online.edit("1", { title: "Renamed", addLabels: ["ann"], description: "A\nb\nc", priority: "low" });
  await online.criteria.check("1", 1);
  await online.done("1");
  // As a form sends it: with fields that were not touched.
  const untouched = { title: "Original", priority: "none", status: "todo", assign: "unassigned" };
  await offline.edit("1", { ...untouched, labels: ["old", "bob"], description: "a\nB\nc", due: "2027-03-14" });
  await offline.criteria.check("1", 2);

  await back();

  expect(await online.show("1")).toMatchObject({
    title: "Renamed",
    status: "done",
    priority_level: "low",
    due_date: "2027-03-14",
    labels: ["old", "bob", "ann"],
    description: "A\nB\nc",
    criteria: [{ done: true }, { done: true }],
  });
  expect([...told(ann, "conflict"), ...told(bob, "conflict")]).toEqual([]);
});

test("of two titles the later stands, and each author is told once, even if a watcher synced first", async () => {
  const { ann, bob, online, offline, back } = await apart({ description: "a" });
  await online.edit("1", { title: "Ann's", description: "b" });
  await offline.edit("1", { title: "Bob's", description: "c" });
  await back();

  await (await ann.session.project()).catchUp();
  expect(told(ann, "conflict")).toEqual([]);
  expect(await online.show("1")).toMatchObject({ title: "Bob's", description: "c" });
  await online.list();

  expect(told(ann, "conflict")).toEqual([
    expect.stringMatching(/title of TASK-1 was replaced by a later one from bob\. Yours is kept as version 2/),
    expect.stringContaining("description of TASK-1"),
  ]);
  expect(told(bob, "conflict")[0]).toMatch(/replaced one from ann/);
  expect(JSON.stringify(await online.history("1"))).toContain("Ann's");
});

test.for([
  ["review was turned on", false, (ann) => ann.projects.settings({ review: true }), "awaiting_approval", 0],
  ["review was turned off", true, (ann) => ann.projects.settings({ review: false }), "done", 0],
  ["a person finished it", true, (ann) => ann.tasks.done("1"), "done", 0],
  ["a person cancelled it", true, (ann) => ann.tasks.cancel("1"), "cancelled", 1],
  ["another claimed it", true, (ann) => ann.tasks.claim("1"), "in_progress", 1],
])("an AI's queued done meets the state when %s", async ([, review, meanwhile, status, rejections]) => {
  const { ann, offline, online, back, bob } = await apart({}, { bobIs: "agent" });
  await ann.client.projects.settings({ review });
  await back();
  bob.network.online = false;
  await offline.done("1");
  await meanwhile(ann.client);

  expect((await back()).rejected).toHaveLength(rejections);
  expect((await online.show("1")).status).toBe(status);
});

test.for([
  ["unblock does not reopen finished work", "blocked", (t) => t.unblock("1"), (t) => t.done("1")],
  ["skip does not end a claim", "todo", (t) => t.skip("1"), (t) => t.claim("1")],
  ["assigning does not end a claim", "todo", (t) => t.edit("1", { assign: "user" }), (t) => t.claim("1")],
  [
    "delete does not take a new comment",
    "todo",
    (t) => t.delete("1", { confirm: true }),
    (t) => t.activity.add("1", { message: "Wait" }),
  ],
])("a queued %s", async ([, status, queue, meanwhile]) => {
  const { bob, online, offline, back } = await apart({ status });
  await queue(offline);
  await meanwhile(online);
  const before = await online.show("1");

  expect((await back()).rejected).toHaveLength(1);

  expect(await online.show("1")).toEqual(before);
  expect(told(bob, "rejected")).toHaveLength(1);
});

test("what can no longer apply is kept with its text, and the rest of the command lands", async () => {
  const { bob, online, offline, back } = await apart();
  const { task_id } = await offline.create({ title: "Second" });
  await offline.done(["1", task_id], { message: "An hour's writing" });
  await online.delete("1", { confirm: true });

  const { rejected } = await back();

  expect(rejected).toMatchObject([
    { error: { code: "TASK_NOT_FOUND" }, intents: [{ content: { message: "An hour's writing" } }, { type: "edit" }] },
  ]);
  expect((await online.show(task_id)).status).toBe("done");
  expect((await back()).rejected).toEqual(rejected);
  expect(told(bob, "rejected")).toHaveLength(1);
  expect((await bob.client.sync({ discardRejected: true })).projects[0].rejected).toEqual([]);
});

test("two offline devices make 100 tasks each, and every dependency keeps its target", async () => {
  const { ann, bob } = await testTeam({ ann: "owner", bob: "member" });
  for (const [name, { client, network }] of Object.entries({ ann, bob })) {
    network.online = false;
    for (let n = 0, last = []; n < 100; n++) {
      last = [(await client.tasks.create({ title: `${name} ${n}`, dependsOn: last })).task_id];
    }
    network.online = true;
  }

  await Promise.all([ann.client.sync(), bob.client.sync()]);

  const { tasks } = await ann.client.tasks.list();
  const titles = new Map(tasks.map((task) => [task.task_id, task.title]));
  expect(new Set(tasks.map((task) => task.short_id)).size).toBe(200);
  for (const { title, depends_on } of tasks) {
    const [name, n] = title.split(" ");
    expect(depends_on.map((id) => titles.get(id))).toEqual(n === "0" ? [] : [`${name} ${n - 1}`]);
  }
}, 60_000);

test("a shortened UUID that matches two tasks changes nothing and lists both", async () => {
  const { ann, online } = await apart();
  const ids = ["1", "2"].map((last) => `abcdef00-0000-4000-8000-00000000000${last}`);
  await (await ann.session.project()).write({
    plan: async () =>
      ids.map((task) => ({ type: "create", task, status: "todo", assignee: null, card: { title: "Twin" } })),
    result: async () => {},
  });

  const { code, message } = await online.done("abcdef").catch((error) => error);

  expect([code, ids.every((id) => message.includes(id))]).toEqual(["AMBIGUOUS_ID", true]);
  expect((await online.list()).tasks).toHaveLength(3);
});

test("many processes that send one outbox keep its order, and land each write once", async () => {
  const { bob, relay, online, offline } = await apart();
  for (let n = 0; n < 15; n++) {
    await offline.edit("1", { title: n % 2 ? "Original" : "Other" });
    await offline.activity.add("1", { message: String(n) });
  }
  const { store, keyStore } = bob.session.services;
  const processes = await Promise.all([0, 1, 2, 3].map(() => testDevice(relay, { store, keyStore })));
  for (const [n, { network }] of processes.entries()) network.alter = (_method, reply) => sleep(n * 3, reply);

  await Promise.all(processes.map(({ client }) => client.tasks.activity.add("1", { message: "after" })));

  const messages = (await online.activity.list("1")).entries.flatMap(({ message }) => message ?? []);
  expect(messages).toEqual([...Array.from({ length: 15 }, (_, n) => String(n)), ...Array(4).fill("after")]);
  expect(await online.show("1")).toMatchObject({ title: "Other", version: 16 });
});

test("over a quota, only what builds on the refused write waits, and a deletion makes room", async () => {
  const { ann, host } = await hostedTeam({ ann: "owner" });
  const { tasks } = ann.client;
  await tasks.create({ title: "Large", description: "x".repeat(900_000) });
  await host.restart({ quotaBytes: 2 ** 20 });
  host.up = false;
  const { task_id } = await tasks.create({ title: "First", description: "y".repeat(300_000) });
  await tasks.activity.add("1", { message: "z".repeat(300_000) });
  await tasks.create({ title: "Queued" });
  await tasks.create({ title: "Subtask", parent: task_id });
  host.up = true;

  expect(await tasks.create({ title: "Second" })).toMatchObject({ short_id: "TASK-3", pending: false });
  expect((await tasks.edit(task_id, { priority: "high" })).pending).toBe(true);
  expect((await tasks.edit("1", { priority: "low", ifVersion: 1 })).version).toBe(2);
  expect(await ann.client.projects.health()).toMatchObject({ queued: 4, rejected: [] });
  expect((await tasks.list()).tasks).toHaveLength(5);
  expect(told(ann, "warning")[0]).toMatch(/refuses this device's queued writes.*1 MiB/);
  await expect(ann.client.sync()).rejects.toMatchObject({ code: "LIMIT_EXCEEDED" });

  await tasks.delete("1", { confirm: true });
  expect(await tasks.show("4")).toMatchObject({ title: "First", version: 2, pending: false });
  expect(await tasks.show("5")).toMatchObject({ title: "Subtask", pending: false });
});

test.for(["mail|pull", "push"])("a relay that hangs on %s is waited for once", async (hanging) => {
  const { ann, before } = await hostedTeam({ ann: "owner" });
  await ann.client.projects.invite();
  let waits = 0;
  before.ann = async (method) => {
    if (!method.match(hanging)) return;
    waits++;
    await sleep(1050);
    fail("RELAY_UNREACHABLE", "It did not answer in time.");
  };

  const { task_id } = await ann.client.tasks.create({ title: "Queued" });
  await ann.client.tasks.start(task_id);
  await ann.client.tasks.list();

  expect(waits).toBe(1);
  before.ann = undefined;
  expect((await ann.client.sync()).projects[0].queued).toBe(0);
});

test("what reads show of the outbox follows news from the relay, and writes that are set aside", async () => {
  const { bob, online, offline } = await apart();
  await offline.edit("1", { addLabels: ["queued"] });
  await online.edit("1", { title: "Renamed" });
  // The line drops after the news has come, and before anything is sent.
  bob.network.online = true;
  bob.network.alter = (_method, reply) => {
    bob.network.online = false;
    return reply;
  };

  expect(await offline.show("1")).toMatchObject({ title: "Renamed", labels: ["queued"], pending: true });
  await expect(bob.client.sync({ setAside: true })).rejects.toMatchObject({ code: "RELAY_UNREACHABLE" });
  await offline.create({ title: "Later" });
  expect(await offline.show("1")).toMatchObject({ title: "Renamed", labels: [], pending: false });
});

test("verify outlasts a lost reply once it is under way", async () => {
  const { ann } = await apart();
  let asked = 0;
  ann.network.alter = (method, reply) =>
    method === "rows" && ++asked === 2 ? fail("RELAY_UNREACHABLE", "The relay did not answer.") : reply;

  expect((await ann.client.verify()).head).toBe((await ann.client.projects.health()).head);
  expect(asked).toBe(3);
});
