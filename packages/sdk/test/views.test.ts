import { expect, test } from "vitest";
import { force, pair, said, testTeam, titles } from "../../../test/support/team.ts";
import { callOperation } from "../src/operations/call.ts";
import { sdkOperations } from "../src/operations/table.ts";

const DAY = 86_400_000;
const inOrder = ({ tasks }) => tasks.map(({ title }) => title);
const many = (count, cardOf) =>
  Array.from({ length: count }, (_, n) => ({
    type: "create",
    task: crypto.randomUUID(),
    status: n % 5 ? "todo" : "done",
    assignee: null,
    card: { title: `${n} ${"padding ".repeat(30)}`, ...cardOf(n) },
  }));

test("filters combine, and a view keeps me and dates relative and survives renames", async () => {
  const clock = { now: Date.now() };
  const services = () => ({ now: () => clock.now });
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" }, { services });
  const { tasks, views, labels, milestones } = alice.client;
  await milestones.create("v1");
  await tasks.create({ title: "a", labels: ["Bug"], assign: "me", due: "today", milestone: "v1" });
  await tasks.create({ title: "b", labels: ["bug", "docs"], assign: "bob", due: "tomorrow", milestone: "v1" });
  await bob.client.tasks.create({ title: "c", due: "in 5 days" });
  expect(await titles(alice, { notLabels: "DOCS" })).toEqual(["a", "c"]);
  expect(await titles(alice, { assign: ["bob", "unassigned"] })).toEqual(["b", "c"]);
  expect(await titles(alice, { createdBy: "bob" })).toEqual(["c"]);
  expect(await titles(alice, { dueBefore: "tomorrow" })).toEqual(["a"]);
  expect(await titles(alice, { dueAfter: "tomorrow" })).toEqual(["c"]);
  expect(await titles(alice, { milestone: "none" })).toEqual(["c"]);

  await views.save("Mine", { assign: "me" });
  await views.save("Soon", { dueBefore: "tomorrow", sort: "title", reverse: true });
  await views.save("Bob's", { assign: "bob", labels: "bug", milestone: "v1" });
  await expect(views.save("Bad", { dueBefore: "soonish" })).rejects.toMatchObject({ code: "USAGE" });
  expect(await titles(bob, { view: "mine" })).toEqual(["b"]);
  await bob.client.rename("Robert");
  await labels.rename("BUG", "defect");
  await milestones.edit("v1", { name: "v2" });
  expect((await views.list()).views[0].named).toEqual({ assign: ["Robert"], labels: ["defect"], milestone: "v2" });
  expect(inOrder(await tasks.ready({ view: "Bob's" }))).toEqual(["b"]);
  expect(await titles(alice, { view: "Bob's", notLabels: "docs" })).toEqual([]);

  await alice.client.projects.remove("Robert");
  expect(await titles(alice, { createdBy: "robert" })).toEqual(["c"]);
  clock.now += DAY;
  await tasks.done("3");
  expect(inOrder(await tasks.list({ view: "Soon" }))).toEqual(["b", "a"]);
  expect(await titles(alice, { updatedSince: "1h", status: "done" })).toEqual(["c"]);
  await views.save("Finished", { status: "done", search: "c" });
  expect((await tasks.board({ view: "Finished" })).columns).toMatchObject([{ status: "done", total: 1 }]);
  expect((await tasks.waves({ view: "Finished" })).waves).toEqual([]);
  await views.delete("soon");
  await expect(tasks.list({ view: "Soon" })).rejects.toThrow(/Use one of: "Bob's", "Finished", "Mine"/);
});

test("a label changes on more tasks than a commit holds, offline, and one undo takes it all back", async () => {
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
  const { tasks, labels, views } = alice.client;
  const due = (n) => `2030-01-${String(1 + (n % 28)).padStart(2, "0")}`;
  await force(
    alice,
    many(620, (n) => ({ labels: [n % 2 ? "old" : "Old", "kept"], priority: n % 3, due: due(n) })),
  );

  // The index reads only some stretches of its pages for these.
  const every = (await tasks.list({ all: true })).tasks;
  const some = await tasks.list({ all: true, priority: [0, 2], dueAfter: "2030-01-05", dueBefore: "2030-01-09" });
  const expected = every.filter(({ priority, due_date }) => priority !== 1 && /0[678]$/.test(due_date));
  expect(some.tasks).toEqual(expected);
  await tasks.list({ createdBy: "me" });
  await bob.client.tasks.create({ title: "After the creators were saved" });
  expect((await tasks.list({ createdBy: "bob" })).tasks).toMatchObject([{ short_id: "TASK-621" }]);

  await views.save("Old", { labels: "old" });
  alice.network.online = false;
  expect(await labels.rename("old", "new")).toMatchObject({ tasks: 620, pending: true });
  await bob.client.tasks.edit("2", { addLabels: "theirs" });
  alice.network.online = true;
  await alice.client.sync();
  expect((await bob.client.tasks.show("2")).labels).toEqual(["new", "kept", "theirs"]);
  expect((await bob.client.labels.list()).labels).toMatchObject([
    { label: "kept" },
    { label: "new", open: 496, total: 620 },
    { label: "theirs" },
  ]);

  expect((await tasks.undo()).tasks).toHaveLength(620);
  expect((await tasks.show("1")).labels).toEqual(["Old", "kept"]);
  expect((await tasks.list({ view: "Old", all: true, limit: 1, total: true })).total).toBe(620);

  alice.network.online = false;
  await labels.delete("theirs");
  expect((await tasks.show("2")).labels).toEqual(["old", "kept"]);
  await tasks.undo();
  expect((await tasks.show("2")).labels).toEqual(["old", "kept", "theirs"]);
  await expect(labels.delete("new")).rejects.toMatchObject({ code: "NOT_FOUND" });
});

test("lists cross projects, and an archived one is put away on every device", async () => {
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" });
  const { tasks, projects } = alice.client;
  const laptop = await pair(alice, "laptop");
  await projects.create("side");
  await tasks.create({ title: "low one", priority: "low", assign: "me" });
  await tasks.create({ title: "bob's one", priority: "medium", assign: "bob" });
  await tasks.create({ title: "urgent one", priority: "urgent", assign: "me", project: "side" });
  const everywhere = { allProjects: true, assign: ["me", "bob"] };
  expect(await tasks.list({ ...everywhere, limit: 2, total: true })).toMatchObject({
    tasks: [
      { title: "urgent one", project: "side" },
      { title: "bob's one", project: "default" },
    ],
    complete: false,
    total: 3,
  });
  expect(inOrder(await tasks.search("one", everywhere))).toEqual(["urgent one", "bob's one", "low one"]);
  expect(inOrder(await tasks.ready({ allProjects: true, assign: "bob" }))).toEqual(["bob's one"]);
  expect((await tasks.board(everywhere)).columns.find(({ status }) => status === "todo").total).toBe(3);
  await expect(tasks.list({ allProjects: true, assign: "bbo" })).rejects.toMatchObject({ code: "USAGE" });
  const asTool = { caller: { ai: "codex", certain: true } };
  await expect(callOperation(alice.session, sdkOperations["tasks.list"], everywhere, asTool)).rejects.toThrow(
    /one project/,
  );

  const names = async ({ client }) => (await client.projects.list()).projects.map(({ name }) => name);
  alice.network.online = false;
  await tasks.create({ title: "queued" });
  await projects.archive("default");
  alice.network.online = true;
  await alice.client.sync();
  expect(await titles(bob)).toContain("queued");
  expect((await alice.client.sync()).projects).toHaveLength(1);
  expect([await names(alice), await names(laptop), await names(bob)]).toEqual([["side"], ["side"], ["default"]]);
  expect(await titles(alice, { allProjects: true })).toEqual(["urgent one"]);
  await expect(tasks.create({ title: "by habit" })).rejects.toThrow(/default is archived/);
  await tasks.create({ title: "by name", project: "default" });
  await laptop.client.projects.unarchive("default");
  expect(await names(alice)).toEqual(["default", "side"]);

  await projects.archive("default");
  await alice.client.devices.remove("laptop");
  const seat = (await bob.client.projects.members()).members.find(({ you }) => !you);
  expect(seat.devices).toBe(1);

  await projects.remove("bob", { project: "default" });
  await bob.client.sync();
  expect(said(bob)).toContain("openmates projects archive");
  await bob.client.projects.archive("default");
  bob.notices.length = 0;
  await bob.client.sync();
  await bob.client.inbox();
  expect(said(bob)).toBe("");
});

test("filters and the list of labels agree with the tasks, however far their index lags", async () => {
  const clock = { now: Date.now() };
  const services = () => ({ now: () => clock.now });
  const { alice, bob } = await testTeam({ alice: "owner", bob: "member" }, { services });
  const { tasks, labels, milestones } = alice.client;
  await milestones.create("v1");
  await force(
    alice,
    many(600, (n) => ({ labels: [n % 2 ? "Café" : "CAFE\u0301", ...(n % 100 === 1 ? ['ra"re'] : [])] })),
  );
  clock.now += DAY;
  const savedTerms = async () =>
    (await alice.session.project()).local.read((view) => view.derived.getClear("terms/seq"));
  async function expectAgreement() {
    const every = (await tasks.list({ all: true })).tasks;
    const has = (label) => (task) => task.labels.some((own) => own.toLowerCase().normalize() === label);
    const [isCommon, isRare] = [has("café"), has('ra"re')];
    const filters = [
      [{ labels: "café" }, isCommon],
      [{ labels: ['RA"RE', "café"] }, (task) => isCommon(task) && isRare(task)],
      [{ labels: "new" }, has("new")],
      [{ assign: ["bob", "me"] }, (task) => task.assignee_name],
      [{ milestone: "v1" }, (task) => task.milestone],
      [{ updatedSince: "2h" }, (task) => task.version > 1],
    ];
    for (const [filter, matches] of filters)
      expect((await tasks.list({ ...filter, all: true })).tasks, JSON.stringify(filter)).toEqual(every.filter(matches));
    const counts = (await labels.list()).labels.map(({ label, open, total }) => [
      label.toLowerCase().normalize(),
      open,
      total,
    ]);
    const expected = ["café", "new", 'ra"re'].map((label) => {
      const own = every.filter(has(label));
      return [label, own.filter(({ status }) => status !== "done").length, own.length];
    });
    expect(counts).toEqual(expected.filter(([, , total]) => total > 0));
  }

  await expectAgreement();
  const first = await savedTerms();
  expect(first).toBeDefined();
  await bob.client.tasks.edit("2", { removeLabels: 'ra"re', addLabels: "new", assign: "me", milestone: "v1" });
  await tasks.done("102");
  await tasks.delete("202");
  alice.network.online = false;
  await tasks.edit("3", { addLabels: ['ra"re', "New"], assign: "me" });
  await expectAgreement();
  expect(await savedTerms()).toBe(first);

  alice.network.online = true;
  await tasks.edit(["300-315"], { addLabels: "new" });
  await expectAgreement();
  expect(await savedTerms()).not.toBe(first);

  // No label of an erased task stays behind.
  await tasks.delete("302", { confirm: true });
  expect(await savedTerms()).toBeUndefined();
  await expectAgreement();
});
