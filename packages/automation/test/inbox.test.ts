import { describe, expect, test } from "vitest";
import { callOperation, sdkOperations } from "../../../test/support/sdk.ts";
import { admit, pair, sharingDevice, testTeam } from "../../../test/support/team.ts";

const news = async ({ client }, options = {}) =>
  (await client.inbox(options)).items.map(({ kind, short_id }) => `${kind} ${short_id}`);
const say = ({ client }, id, message) => client.tasks.activity.add(id, { message });

describe("the inbox", () => {
  test("tells of an assignment and a mention, and of what happens to followed tasks, but never of one's own acts", async () => {
    const { alice, bob, carol } = await testTeam({ alice: "owner", bob: "member", carol: "viewer" });
    await alice.client.tasks.create({ title: "Urgent", assign: "bob" });
    await alice.client.tasks.create({ title: "Other", description: "For @carol to see" });
    await say(alice, "2", "Mail bob@example.com, run `@bob`, and ask @bobby.");
    expect(await news(bob)).toEqual(["assigned TASK-1"]);
    expect(await news(carol)).toEqual(["mention TASK-2", "comment TASK-2"]);
    expect(await news(alice)).toEqual([]);

    await say(alice, "1", "@Bob, today please");
    await alice.client.tasks.edit("1", { priority: "urgent" });
    await alice.client.tasks.edit("1", { title: "Very urgent" });
    await alice.client.tasks.reorder("2", { before: "1" });
    await say(bob, "1", "On it");
    expect((await bob.client.inbox()).items).toMatchObject([
      { kind: "assigned", by: "alice", unread: true },
      { kind: "mention", detail: "@bob, today please" },
      { kind: "changed", detail: "title, priority", count: 2 },
    ]);
    expect(await news(alice)).toEqual(["comment TASK-1"]);
  });

  test("a task is unblocked when its last dependency closes, and news that no longer holds is not told", async () => {
    const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
    for (const title of ["One", "Two"]) await alice.client.tasks.create({ title });
    await bob.client.tasks.create({ title: "After", dependsOn: ["1", "2"] });
    await alice.client.tasks.done("1");
    expect(await news(bob)).toEqual([]);
    await alice.client.tasks.done("2");
    expect((await bob.client.inbox()).items).toMatchObject([{ kind: "unblocked", detail: "TASK-2 is done." }]);
    await alice.client.tasks.reopen("2");
    const { entry_id } = await say(alice, "3", "A secret");
    expect(await news(bob)).toEqual(["comment TASK-3"]);
    await alice.client.tasks.activity.delete("3", entry_id);
    expect(await news(bob)).toEqual([]);
  });

  test("a mention stays with its member through a rename, also when another takes the name", async () => {
    const { alice, bob, carol } = await testTeam({ alice: "owner", bob: "member", carol: "member" });
    await alice.client.tasks.create({ title: "Task" });
    await say(alice, "1", "Thanks @bob.");
    await bob.client.rename("Robert Roe");
    await carol.client.rename("bob");
    expect((await bob.client.inbox()).items).toMatchObject([{ kind: "mention", detail: "Thanks @Robert Roe." }]);
    expect(await news(carol)).toEqual([]);
    await say(alice, "1", "Now @bob and @robert");
    expect((await bob.client.inbox()).items).toMatchObject([{ detail: "Now @bob and @Robert Roe", count: 2 }]);
    expect(await news(carol)).toEqual(["mention TASK-1"]);
  });

  test("follow and unfollow hold until one takes part again", async () => {
    const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
    await alice.client.tasks.create({ title: "Task" });
    await say(alice, "1", "Before");
    await bob.client.tasks.follow("1");
    expect(await news(bob)).toEqual([]);
    await say(alice, "1", "After");
    expect(await news(bob)).toEqual(["comment TASK-1"]);
    await bob.client.tasks.unfollow("1");
    await say(alice, "1", "Unheard");
    expect(await news(bob)).toEqual([]);
    await say(bob, "1", "Back");
    await say(alice, "1", "Heard");
    expect((await bob.client.inbox()).items).toMatchObject([{ detail: "Heard", count: 1 }]);
  });

  test("reading and snoozing follow a person to their other device, offline too, and stay out of the project", async () => {
    let time = Date.now();
    const { alice, bob } = await testTeam({ alice: "owner", bob: "member" }, { services: () => ({ now: () => time }) });
    for (const title of ["One", "Two", "Three"]) await alice.client.tasks.create({ title, assign: "bob" });
    await bob.client.tasks.show("1");
    const laptop = await pair(bob, "laptop");
    const { head } = await alice.client.verify();
    await callOperation(bob.session, sdkOperations["tasks.show"], { id: "2" }, { caller: { ai: "codex" } });
    await bob.client.tasks.show("2", { peek: true });
    expect(await news(bob)).toEqual(["assigned TASK-2", "assigned TASK-3"]);
    expect(await news(laptop)).toEqual(["assigned TASK-2", "assigned TASK-3"]);

    laptop.network.online = false;
    await laptop.client.inbox.read("2");
    laptop.network.online = true;
    await laptop.client.inbox.snooze("3", { until: new Date(time + 60_000) });
    expect(await news(bob)).toEqual([]);
    expect(await news(bob, { all: true })).toEqual(["assigned TASK-3"]);
    expect((await alice.client.verify()).head).toBe(head);
    time += 61_000;
    expect(await news(bob)).toEqual(["assigned TASK-3"]);
    await bob.client.inbox.read({ all: true });
    expect(await news(laptop)).toEqual([]);
  });

  test("a review goes to its reviewer or its task's owner, and stays when it is read", async () => {
    const { alice, bob, carol } = await testTeam({ alice: "owner", bob: "member", carol: "member" });
    for (const title of ["One", "Two"]) await alice.client.tasks.create({ title, assign: "bob" });
    await bob.client.tasks.submit("1");
    await bob.client.tasks.submit("2", { reviewer: "carol" });
    expect(await news(alice)).toEqual(["review TASK-1", "changed TASK-2"]);
    expect(await news(carol)).toEqual(["review TASK-2"]);
    expect(await news(carol, { all: true })).toEqual(["review TASK-1", "review TASK-2"]);
    await carol.client.tasks.show("2");
    expect(await carol.client.inbox()).toMatchObject({ items: [{ kind: "review", unread: false }], unread: 0 });
  });

  test("a newcomer gets no history, and a wait ends with what arrives", async () => {
    const { alice, relay } = await testTeam({ alice: "owner" });
    await alice.client.tasks.create({ title: "Old", description: "@dan will join" });
    const dan = await sharingDevice(relay, "dan");
    await admit(alice, dan);
    const { items, seen } = await dan.client.inbox.wait();
    expect(items).toEqual([]);
    const waiting = dan.client.inbox.wait({ seen });
    await say(alice, "1", "Welcome, @dan");
    expect((await waiting).items).toMatchObject([{ kind: "mention", title: "Old" }]);
  });
});

describe("the feed", () => {
  test("tells what happened by task, within a span and by whom", async () => {
    let time = Date.now() - 3 * 86_400_000;
    const { alice, bob } = await testTeam({ alice: "owner", bob: "member" }, { services: () => ({ now: () => time }) });
    for (const title of ["Old", "Older"]) await alice.client.tasks.create({ title });
    time += 3 * 86_400_000;
    await bob.client.tasks.edit("1", { status: "in_progress", assign: "alice", priority: "high" });
    await say(alice, "1", "Fine");
    await bob.client.tasks.create({ title: "New" });
    await bob.client.tasks.delete("3");
    const told = async (options) =>
      (await alice.client.feed(options)).items.map(({ title, events }) => [
        title,
        ...events.map(({ account_name, text }) => `${account_name} ${text}`),
      ]);

    expect(await told({ since: "yesterday" })).toEqual([
      ["New", "bob created it", "bob deleted it"],
      ["Old", "bob moved it to in_progress, assigned it to alice, changed priority", "alice commented: Fine"],
    ]);
    expect(await told({ by: "me", since: "1w" })).toEqual([
      ["Old", "alice created it", "alice commented: Fine"],
      ["Older", "alice created it"],
    ]);
    expect(await alice.client.feed({ limit: 1 })).toMatchObject({ items: [{ title: "New" }], complete: false });
    await expect(alice.client.feed({ by: "nobody" })).rejects.toMatchObject({ code: "USAGE" });
    await expect(alice.client.feed({ since: "tomorrow" })).rejects.toThrow("is in the future. Write a past time");
  });

  test("a change of many tasks is one line", async () => {
    const { alice } = await testTeam({ alice: "owner" });
    const create = () => ({
      type: "create",
      task: crypto.randomUUID(),
      status: "todo",
      assignee: null,
      card: { title: "T" },
    });
    await (await alice.session.project()).land(async () => Array.from({ length: 60 }, create));
    expect((await alice.client.feed()).items).toMatchObject([{ task_id: null, events: [{ text: "added 60 tasks" }] }]);
  });
});

test("a board admits by itself only with an unattended invitation, and never an owner", async () => {
  const { alice, relay } = await testTeam({ alice: "owner" });
  const waiting = [];
  Object.assign(alice.session, { actsOnlyWhenAsked: true, onAnswer: ({ answered_by }) => waiting.push(answered_by) });
  for (const [name, unattended] of [
    ["bob", true],
    ["carol", false],
  ]) {
    const { code } = await alice.client.projects.invite({ unattended });
    await (await sharingDevice(relay, name)).client.projects.join(code);
  }
  const { members } = await alice.client.projects.members();
  expect(members.map(({ name }) => name)).toEqual(["alice", "bob"]);
  expect(new Set(waiting)).toEqual(new Set(["carol"]));
  await expect(alice.client.projects.invite({ role: "owner", unattended: true })).rejects.toMatchObject({
    code: "USAGE",
  });
});

describe("what is read, and what is not", () => {
  test("a snoozed task comes back, also if it had been opened or everything else is marked as read", async () => {
    let time = Date.now();
    const { alice, bob } = await testTeam({ alice: "owner", bob: "member" }, { services: () => ({ now: () => time }) });
    for (const title of ["Unopened", "Opened", "Woken"]) await alice.client.tasks.create({ title, assign: "bob" });
    const laptop = await pair(bob, "laptop");
    laptop.session.nowMs = () => time;
    await bob.client.tasks.show("2");
    await bob.client.inbox.snooze(["1", "2", "3"], { until: new Date(time + 60_000) });
    await say(alice, "3", "@bob, now");
    expect(await news(bob)).toEqual(["mention TASK-3"]);
    await bob.client.inbox.read({ all: true });
    expect(await news(bob)).toEqual([]);
    time += 61_000;
    for (const device of [bob, laptop])
      expect(await news(device)).toEqual(["assigned TASK-1", "assigned TASK-3", "reminder TASK-2"]);
    for (const id of ["1", "2", "3"]) await laptop.client.tasks.show(id);
    expect(await news(bob, { all: true })).toEqual([]);
  });

  test("a request for a review ends a snooze and names its reviewer, and whoever hands in hears the verdict", async () => {
    const { alice, bob, carol } = await testTeam({ alice: "owner", bob: "member", carol: "member" });
    await alice.client.tasks.create({ title: "Task" });
    const snooze = () => carol.client.inbox.snooze("1", { until: "in 3 days" });
    await bob.client.tasks.submit("1", { reviewer: "alice" });
    await snooze();
    await bob.client.tasks.submit("1", { reviewer: "carol" });
    expect(await news(carol)).toEqual(["review TASK-1"]);
    expect((await alice.client.tasks.show("1")).reviewer).toMatch(/^carol$/i);
    await snooze();
    await alice.client.tasks.edit("1", { priority: "high" });
    expect(await news(carol)).toEqual([]);
    await carol.client.tasks.reject("1", { message: "Not yet." });
    expect((await bob.client.inbox()).items).toContainEqual(expect.objectContaining({ detail: "Not yet." }));
    expect(await alice.client.tasks.show("1")).not.toHaveProperty("reviewer");
  });

  test("the feed gives a comment of several lines on one", async () => {
    const { alice } = await testTeam({ alice: "owner" });
    await alice.client.tasks.create({ title: "Task" });
    await say(alice, "1", "One\r\n\r\n    two");
    expect((await alice.client.feed()).items[0].events.at(-1).text).toBe("commented: One two");
  });

  test("opening a task reads a mention that an edit brought", async () => {
    const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
    await alice.client.projects.upgrade();
    await alice.client.tasks.create({ title: "Task", assign: "bob" });
    const { entry_id } = await say(alice, "1", "Somebody?");
    await bob.client.tasks.show("1");
    await alice.client.tasks.activity.edit("1", entry_id, { message: "@bob?" });
    expect(await news(bob)).toEqual(["mention TASK-1"]);
    await bob.client.tasks.show("1");
    expect(await news(bob)).toEqual([]);
  });

  test("what one's own bridge or runner brings from elsewhere is news, under its author's name", async () => {
    const { alice } = await testTeam({ alice: "owner" });
    const { task_id: task } = await alice.client.tasks.create({ title: "Mine" });
    await alice.client.tasks.create({ title: "After", dependsOn: ["1"] });
    const project = await alice.session.project();
    const note = { origin: "bridge", via: { source: "github:acme/site", authors: ["octo"] } };
    const comment = (task, more) => ({
      type: "comment",
      task,
      comment: crypto.randomUUID(),
      content: { message: "Hello", ...more },
    });
    const theirs = crypto.randomUUID();
    for (const intent of [
      { type: "create", task: theirs, status: "todo", assignee: null, card: { title: "Theirs" }, note },
      comment(theirs, note),
      comment(task, note),
      comment(task, { origin: "commit" }),
      { type: "edit", task, status: "done", note: { origin: "commit" } },
    ])
      await project.land(async () => [intent]);
    expect((await alice.client.inbox()).items).toMatchObject([
      { kind: "unblocked", title: "After", by: "A commit" },
      { kind: "comment", title: "Mine", by: "octo (by a bridge)", count: 1 },
    ]);
    for (const id of ["1", "2"]) await alice.client.tasks.show(id);
    expect(await news(alice)).toEqual([]);
  });

  test("one's own hand-in, question or edit makes nothing unread", async () => {
    const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
    const unread = async ({ client }) =>
      (await client.inbox()).items.flatMap(({ kind, unread, item_id }) => (unread ? `${kind} ${item_id}` : []));
    for (const title of ["One", "Two"]) await alice.client.tasks.create({ title, assign: "bob" });
    await bob.client.tasks.follow(["1", "2"]);
    await bob.client.inbox.read(["1", "2"]);
    await bob.client.tasks.submit("1");
    await bob.client.tasks.block("2", { reasonCode: "needs_user_input", reasonText: "Which?" });
    expect(await unread(bob)).toEqual([]);
    const before = await unread(alice);
    expect(before).toHaveLength(2);
    await alice.client.tasks.edit(["1", "2"], { priority: "high" });
    expect(await unread(alice)).toEqual(before);
  });
});
