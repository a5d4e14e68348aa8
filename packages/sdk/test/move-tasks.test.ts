import { expect, test } from "vitest";
import { testDevice, testRelay } from "../../../test/support/devices.ts";
import { hostedTeam, testHost } from "../../../test/support/hosts.ts";
import { callOperation, fail, sdkOperations } from "../src/index.ts";
import { fieldAuthors } from "../src/people/authors.ts";

const site = { project: "site" };

async function twoProjects() {
  const device = await testDevice(await testRelay());
  const { tasks, projects } = device.client;
  const asCodex = (name, input) =>
    callOperation(device.session, sdkOperations[name], input, { caller: { ai: "codex", certain: true } });
  await tasks.create({ title: "epic", description: "Why", labels: "x", assign: "user", criteria: "works" });
  await asCodex("tasks.create", { title: "first", parent: "1" });
  await tasks.create({ title: "second", parent: "1", dependsOn: "2" });
  await tasks.create({ title: "stays" });
  await tasks.activity.add("1", { message: "Mine", attach: { name: "log.txt", data: "contents" } });
  const comment = await asCodex("tasks.activity.add", { id: "1", message: "Theirs" });
  await projects.create("site");
  const comments = async (id, options) =>
    (await tasks.activity.list(id, options)).entries.filter(({ kind }) => kind === "comment");
  const open = async (options = {}) => (await tasks.list(options)).tasks.map((task) => task.title);
  return { ...device, tasks, asCodex, comment, comments, open };
}

/** Calls `act` after the relay has taken the `count`th write from now. */
function afterPush(network, count, act) {
  let seen = 0;
  network.alter = async (method, reply) => {
    if (method === "push" && ++seen === count) await act();
    return reply;
  };
}

test("a move takes subtasks, dependencies, comments and files, and lends no trust", async () => {
  const { tasks, session, comment, comments, open } = await twoProjects();
  const before = await tasks.show("1");
  const { moved, warnings } = await tasks.move("1", { to: "site" });

  expect([await open(), await open(site), warnings]).toEqual([["stays"], ["epic", "first", "second"], []]);
  expect(await tasks.show(before.task_id, site)).toMatchObject({
    ...before,
    created_at: expect.any(Number),
    updated_at: expect.any(Number),
  });
  expect((await tasks.show("3", site)).waiting_on).toEqual(["TASK-2"]);
  expect(await comments("1", site)).toMatchObject([
    { message: "Mine", imported: { author: "Tester" } },
    {
      message: "Theirs",
      actor_type: "user",
      imported: { author: "Codex (for Tester)", created_at: comment.created_at },
    },
  ]);
  expect(new TextDecoder().decode(await (await tasks.attachments.get("1", "log.txt", site)).bytes())).toBe("contents");
  const origin = async ({ task_id: id }) =>
    (await (await session.project("site")).read((view) => fieldAuthors(view, { id, version: 1 }))).title[0].origin;
  expect([await origin(moved[0]), await origin(moved[1])]).toEqual([null, "import"]);
});

test("a move can be repeated, and made back again", async () => {
  const { tasks, open, comments } = await twoProjects();
  await tasks.move("1", { to: "site" });

  expect((await tasks.move("1", { to: "site" })).moved).toMatchObject([{ from: "TASK-1", title: "epic" }]);
  await tasks.move("1", { to: "default", ...site });
  expect([await open(), await open(site)]).toEqual([["stays", "epic", "first", "second"], []]);
  expect((await comments("5", {}))[1].imported.author).toBe("Codex (for Tester)");
});

test.each([1, 2, 3])(
  "a move that dies after write %i is finished by the next, with what was written meanwhile",
  async (count) => {
    const { tasks, network, open, comments } = await twoProjects();
    afterPush(network, count, () => {
      throw new Error("killed");
    });
    await expect(tasks.move("1", { to: "site" })).rejects.toThrow("killed");
    const unfinished = (await open()).includes("epic");
    if (unfinished) await tasks.edit("1", { labels: [], description: "New" });
    if (unfinished) await tasks.activity.add("1", { message: "Late" });
    await tasks.move("1", { to: "site" });

    expect(unfinished).toBe(count < 3);
    expect([await open(), await open(site)]).toEqual([["stays"], ["epic", "first", "second"]]);
    expect(await tasks.show("1", site)).toMatchObject(
      unfinished ? { labels: [], description: "New" } : { labels: ["x"] },
    );
    expect((await comments("1", site)).map(({ message }) => message)).toEqual([
      "Mine",
      "Theirs",
      ...(unfinished ? ["Late"] : []),
    ]);
  },
);

test("a comment that lands while the copy is made goes along", async () => {
  const { tasks, network, comments } = await twoProjects();
  afterPush(network, 1, () => tasks.activity.add("1", { message: "Meanwhile" }));
  await tasks.move("1", { to: "site" });

  expect((await comments("1", site)).at(-1).message).toBe("Meanwhile");
});

test("a move cuts no live dependency unasked, and takes nothing from under an agent", async () => {
  const { tasks, asCodex, open } = await twoProjects();
  await asCodex("tasks.claim", { id: "4" });

  await expect(tasks.move("4", { to: "site" })).rejects.toMatchObject({ code: "ALREADY_CLAIMED" });
  await expect(tasks.move("2", { to: "site" })).rejects.toThrow("TASK-3 waits for TASK-2");
  expect(await open(site)).toEqual([]);
  expect((await tasks.move("2", { to: "site", cutDependencies: true })).warnings).toEqual([
    "TASK-3 no longer depends on TASK-2.",
    "TASK-2 is no longer a subtask of TASK-1.",
  ]);
});

test.for([
  ["written", (tasks) => tasks.activity.add("1", { message: "Last moment" }), ["Regretted", "Last moment"]],
  ["deleted", (tasks, { entry_id }) => tasks.activity.delete("1", entry_id), [null]],
])("a comment that is %s during the request that deletes the original is so in the copy", async ([, act, left]) => {
  const { ann, bob, before } = await hostedTeam({ ann: "owner", bob: "member" });
  await ann.client.tasks.create({ title: "Going" });
  const comment = await bob.client.tasks.activity.add("1", { message: "Regretted" });
  await ann.client.projects.create("site");
  let pushes = 0;
  before.ann = async (method) => {
    if (method === "push" && ++pushes === 2) await act(bob.client.tasks, comment);
  };

  await ann.client.tasks.move("1", { to: "site" });

  const { entries } = await ann.client.tasks.activity.list("1", site);
  expect(entries.slice(1).map(({ message }) => message)).toEqual(left);
  expect((await bob.client.tasks.list()).tasks).toEqual([]);
});

test("files go along to a project on another relay", async () => {
  const { ann, host, hosts } = await hostedTeam({ ann: "owner" });
  hosts["https://new.test"] = await testHost();
  await ann.client.tasks.create({ title: "Going" });
  await ann.client.tasks.activity.add("1", { attach: { name: "f", data: "content" } });
  await ann.client.projects.create("site");
  await ann.client.relay.use("https://new.test", site);

  await ann.client.tasks.move("1", { to: "site" });

  host.up = false;
  expect(String(Buffer.from(await (await ann.client.tasks.attachments.get("1", "f", site)).bytes()))).toBe("content");
});

test("a task that is edited when its dependency has gone ahead still depends on it", async () => {
  const { client, network } = await testDevice(await testRelay());
  const { tasks } = client;
  await tasks.create({ title: "epic" });
  for (let step = 0; step < 51; step++) await tasks.create({ title: `step ${step}`, parent: "1" });
  for (const target of ["2", "3"]) await tasks.dependencies.add("1", { target });
  await client.projects.create("site");
  // The first write copies all, and the second deletes all but the epic and one step.
  afterPush(network, 2, () => {
    throw new Error("killed");
  });
  await expect(tasks.move("1", { to: "site" })).rejects.toThrow("killed");
  await tasks.edit("1", { title: "edited" });
  await tasks.move("1", { to: "site" });

  expect(await tasks.show("1", site)).toMatchObject({ title: "edited", waiting_on: ["TASK-2", "TASK-3"] });
});

async function movingEpic(meanwhile) {
  const { ann, bob, before } = await hostedTeam({ ann: "owner", bob: "member" });
  await ann.client.tasks.create({ title: "epic" });
  await ann.client.tasks.create({ title: "step", parent: "1" });
  await ann.client.projects.create("site");
  await bob.client.sync();
  let pushes = 0;
  before.ann = async (method) => {
    if (method === "push" && ++pushes === 2) await meanwhile(bob.client.tasks);
  };
  const tree = async () => (await ann.client.tasks.tree(site)).tasks.map(({ title, depth }) => [title, depth]);
  return { ann, bob, before, tree };
}

test.for([
  ["1", 1],
  ["2", 2],
])("a subtask that TASK-%s gets during the request that deletes it goes along", async ([parent, depth]) => {
  const { ann, bob, tree } = await movingEpic((tasks) => tasks.create({ title: "late", parent }));

  const { moved } = await ann.client.tasks.move("1", { to: "site" });

  expect(moved.map(({ from }) => from)).toEqual(["TASK-1", "TASK-2", "TASK-3"]);
  expect((await tree()).at(-1)).toEqual(["late", depth]);
  expect((await bob.client.tasks.list()).tasks).toEqual([]);
});

test("a subtask that was queued offline during a move is fetched by the same move again", async () => {
  const { ann, bob, before, tree } = await movingEpic(async () => {});
  before.bob = () => fail("RELAY_UNREACHABLE", "The relay did not answer.");
  await bob.client.tasks.create({ title: "late", parent: "2" });
  await ann.client.tasks.move("1", { to: "site" });
  before.bob = undefined;
  await bob.client.sync();

  await ann.client.tasks.move("1", { to: "site" });

  expect((await tree()).at(-1)).toEqual(["late", 2]);
  expect((await bob.client.tasks.list()).tasks).toEqual([]);
});

test("a dependency that is added during the request that deletes its target is reported as cut", async () => {
  const { ann } = await movingEpic((tasks) => tasks.create({ title: "waits", dependsOn: "2" }));

  expect((await ann.client.tasks.move("1", { to: "site" })).warnings).toEqual(["TASK-3 no longer depends on TASK-2."]);
});
