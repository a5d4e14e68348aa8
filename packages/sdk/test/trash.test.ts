import { describe, expect, test } from "vitest";
import { testRelay } from "../../../test/support/devices.ts";
import { hostedTeam } from "../../../test/support/hosts.ts";
import { watchTasks } from "../../../test/support/sdk.ts";
import { force, said, testTeam, titles } from "../../../test/support/team.ts";

const DAY = 86_400_000;
const COMPUTER = { stateDir: "", cwd: "", env: {}, program: [] };

/** A team whose clocks each show the relay's time, plus `ahead[name]` days. */
async function team(roles = { alice: "owner", bob: "member" }) {
  const ahead = {};
  const services = (name) => ({ computer: COMPUTER, now: () => Date.now() + (ahead[name] ?? 0) * DAY });
  const devices = await testTeam(roles, { services });
  await devices.alice.client.projects.upgrade();
  /** The device is used once on each of these days. */
  async function useOn(name, ...days) {
    for (ahead[name] of days) await devices[name].client.tasks.list();
  }
  return { ...devices, ahead, useOn };
}

const inTrash = (device, filter = {}) => titles(device, { deleted: true, ...filter });
const days = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);
const ids = (tasks) => tasks.map(({ short_id }) => short_id);

describe("the trash", () => {
  test("keeps a task out of sight with all that it has, and gives it back", async () => {
    const { alice, bob } = await team();
    const { tasks } = alice.client;
    await tasks.create({ title: "First" });
    await tasks.create({ title: "Doomed", description: "Long text", labels: ["ops"], dependsOn: "1" });
    await tasks.create({ title: "Waits", dependsOn: "2" });
    await tasks.activity.add("2", { message: "Said", attach: [{ name: "a.txt", data: new Uint8Array([1, 2]) }] });
    await bob.client.tasks.claim("2");
    const before = await tasks.show("2");
    const { entries } = await tasks.activity.list("2");

    const deletion = await tasks.delete("2");
    expect(deletion).toMatchObject({ erased: false, deleted: [{ title: "Doomed" }], unblocked: [{ title: "Waits" }] });
    expect(await titles(bob, { all: true })).toEqual(["First", "Waits"]);
    expect(ids((await bob.client.tasks.ready()).tasks)).toEqual(["TASK-1", "TASK-3"]);
    expect((await bob.client.tasks.claims()).tasks).toEqual([]);
    expect((await bob.client.tasks.list({ deleted: true, full: true })).tasks).toMatchObject([
      { short_id: "TASK-2", description: "Long text", deleted_by: "alice", deleted_at: expect.any(Number) },
    ]);
    expect(await inTrash(bob, { labels: "other" })).toEqual([]);
    const refusal = { message: "TASK-2 is in the trash.", next: { operation: "tasks.undelete" } };
    await expect(bob.client.tasks.show("2")).rejects.toMatchObject(refusal);
    await expect(bob.client.tasks.activity.add("2", { message: "More" })).rejects.toMatchObject(refusal);
    await expect(tasks.delete("2")).rejects.toThrow("in the trash already");
    await tasks.edit("3", { title: "Still waits" });
    await bob.client.verify();
    await bob.client.sync({ rebuild: true });

    expect(await bob.client.tasks.undelete("2")).toMatchObject({ tasks: [{ title: "Doomed" }], warnings: [] });
    expect(await tasks.show("2")).toEqual({
      ...before,
      version: 4,
      updated_at: expect.any(Number),
      dependants: expect.anything(),
    });
    expect((await tasks.activity.list("2")).entries).toEqual(entries);
    expect((await tasks.show("3")).waiting_on).toEqual(["TASK-2"]);
    expect((await tasks.history("2")).history.map(({ action }) => action)).toEqual([
      "create",
      "claim",
      "delete",
      "undelete",
    ]);
    expect(await inTrash(alice)).toEqual([]);
    expect(await tasks.undelete("2")).toEqual({ tasks: [], returned: [], warnings: ["TASK-2 is not in the trash."] });
    await expect(tasks.delete("2", { confirm: true, onlyTrashed: true })).rejects.toThrow("not in the trash");
  });

  test("brings subtasks back as they went, and says what is no longer as it was", async () => {
    const { alice } = await team({ alice: "owner" });
    const { tasks } = alice.client;
    await tasks.create({ title: "Parent" });
    for (const title of ["Child", "Moved away", "Gone earlier"]) await tasks.create({ title, parent: "1" });
    await tasks.create({ title: "Grandchild", parent: "2" });
    await tasks.delete("4");
    await expect(tasks.delete("1")).rejects.toThrow("subtasks");

    await tasks.delete("1", { withSubtasks: true });
    expect(ids((await tasks.list({ deleted: true, offset: 2, limit: 3 })).tasks)).toEqual([
      "TASK-3",
      "TASK-5",
      "TASK-4",
    ]);
    expect((await tasks.undelete("3")).warnings).toEqual(["The parent TASK-1 is still in the trash."]);
    expect(ids((await tasks.undelete("1")).tasks)).toEqual(["TASK-1", "TASK-2", "TASK-5"]);
    expect((await tasks.show("1")).subtask_progress).toEqual({ closed: 0, total: 2 });

    await tasks.delete("1", { keepSubtasks: true });
    await tasks.edit("3", { parent: "2" });
    expect(ids((await tasks.undelete("1")).returned)).toEqual(["TASK-2"]);
    expect((await tasks.show("3")).parent_id).toBe((await tasks.show("2")).task_id);

    await tasks.create({ title: "A" });
    await tasks.create({ title: "B", dependsOn: "6" });
    await tasks.create({ title: "C", dependsOn: "7" });
    await tasks.delete("7");
    await tasks.dependencies.add("6", { target: "8" });
    expect((await tasks.undelete("7")).warnings).toEqual([
      "These now wait for each other: TASK-7 → TASK-6 → TASK-8 → TASK-7.",
    ]);
  });

  test("undo takes a deletion back, and then goes on to the change before it", async () => {
    const { alice, bob } = await team();
    const { tasks } = alice.client;
    await tasks.create({ title: "Parent" });
    await tasks.create({ title: "Child", parent: "1" });
    await tasks.edit("1", { title: "Renamed" });
    await tasks.delete("1", { keepSubtasks: true });

    expect((await tasks.undo()).tasks).toMatchObject([
      { title: "Renamed", subtask_progress: { total: 1 }, undo: { undeleted: true } },
    ]);
    expect((await tasks.undo()).tasks).toMatchObject([{ title: "Parent" }]);
    await tasks.delete("1", { withSubtasks: true });
    expect(ids((await tasks.undo("1")).tasks)).toEqual(["TASK-1", "TASK-2"]);

    await tasks.edit("2", { title: "Mine" });
    await bob.client.tasks.delete("2");
    await expect(tasks.undo()).rejects.toThrow("TASK-2, which is now in the trash");
    await tasks.undelete("2");
    await expect(tasks.undo()).rejects.toThrow("brought TASK-2 back");
    await expect(bob.client.tasks.undo()).rejects.toThrow("since been brought back");
  });

  test("is searched only when asked for, and erasing reaches the search index", async () => {
    const { alice, bob } = await team();
    const { tasks } = alice.client;
    await tasks.create({ title: "Zebra", description: "striped" });
    await tasks.activity.add("1", { message: "quagga" });
    const found = async ({ client }) => ids((await client.tasks.search("striped quagga", { all: true })).tasks);
    expect(await found(alice)).toEqual(["TASK-1"]);

    // Alice has indexed it already, and Bob first does so while it is in the trash.
    await tasks.delete("1");
    for (const device of [alice, bob]) {
      expect(await device.client.tasks.search("quagga")).toMatchObject({ tasks: [], closed_matches: 0 });
      expect(await inTrash(device, { search: "striped quagga" })).toEqual(["Zebra"]);
    }
    await tasks.undelete("1");
    expect([await found(alice), await found(bob)]).toEqual([["TASK-1"], ["TASK-1"]]);

    await tasks.delete("1");
    expect(await tasks.delete("1", { confirm: true })).toMatchObject({ erased: true, deleted: [{ title: "Zebra" }] });
    const { SearchIndex } = await import("../src/replica/search-index.ts");
    for (const device of [alice, bob]) {
      expect(await inTrash(device)).toEqual([]);
      const project = await device.session.project();
      for (const word of ["zebra", "quagga"])
        expect(await project.read((view) => new SearchIndex(view).find([word]))).toEqual([]);
    }
    await expect(tasks.undelete("1")).rejects.toThrow("TASK-1 was deleted.");
  });

  test("works offline, and a queued deletion never takes work that its author has not seen", async () => {
    const { alice, bob } = await team();
    for (const title of ["Back", "Both", "Edited", "Commented"]) await alice.client.tasks.create({ title });
    await bob.client.sync();
    bob.network.online = false;
    await bob.client.tasks.delete(["1", "2", "3"]);
    await bob.client.tasks.undelete("1");
    await bob.client.tasks.edit("1", { title: "Back again" });
    await bob.client.tasks.activity.add("4", { message: "Too late" });
    expect((await bob.client.tasks.list({ deleted: true })).tasks).toMatchObject([
      { pending: true },
      { pending: true },
    ]);
    await alice.client.tasks.delete(["2", "4"]);
    await alice.client.tasks.edit("3", { title: "Edited meanwhile" });

    bob.network.online = true;
    await bob.client.sync();
    expect(await titles(alice)).toEqual(["Back again", "Edited meanwhile"]);
    expect((await alice.client.tasks.history("1")).history).toHaveLength(4);
    expect(said(bob)).toContain("TASK-3 has since been changed elsewhere, so it was not deleted.");
    expect(said(bob)).toContain("TASK-4 is in the trash. Its text is kept.");
  });

  test("a repair sends deletions and restores again", async () => {
    const { ann, bob, host } = await hostedTeam({ ann: "owner", bob: "member" });
    for (const title of ["Deleted", "Restored"]) await ann.client.tasks.create({ title });
    await ann.client.tasks.delete("2");
    const backup = await host.backup();
    await ann.client.tasks.delete("1");
    await ann.client.tasks.undelete("2");
    await host.restore(backup);
    await bob.client.tasks.create({ title: "Forks" });

    expect((await ann.client.sync({ repair: true })).projects).toMatchObject([
      { repair: { forked: true }, rejected: [] },
    ]);
    expect([await titles(bob), await inTrash(bob)]).toEqual([["Forks", "Restored"], ["Deleted"]]);
  });

  test("watchers hear of each step", async () => {
    const { alice } = await team({ alice: "owner" });
    const { tasks } = alice.client;
    await tasks.create({ title: "Watched" });
    const stop = new AbortController();
    const events = watchTasks(alice.session, { signal: stop.signal });
    await events.ready;
    await tasks.delete("1");
    await tasks.undelete("1");
    await tasks.edit("1", { title: "Renamed" });
    const seen = [];
    for await (const { type, erased, changed } of events) {
      if (seen.push([type, erased, changed]) === 3) await tasks.delete("1", { confirm: true });
      if (seen.length === 4) stop.abort();
    }
    expect(seen).toEqual([
      ["deleted", false, []],
      ["undeleted", undefined, []],
      ["updated", undefined, ["title"]],
      ["deleted", true, []],
    ]);
  });

  test("a shared project at version 1 has none, and erases only when told to", async () => {
    const relay = await testRelay();
    relay.rulesVersion = 1;
    const { alice } = await testTeam({ alice: "owner" }, { relay });
    await alice.client.tasks.create({ title: "Kept" });
    await expect(alice.client.tasks.delete("1")).rejects.toMatchObject({
      code: "UPGRADE_REQUIRED",
      next: { operation: "projects.upgrade", or: { input: { confirm: true } } },
    });
    expect([await titles(alice), await inTrash(alice)]).toEqual([["Kept"], []]);
    expect(await alice.client.tasks.delete("1", { confirm: true })).toMatchObject({ erased: true });
  });

  test("a moved task says where it went, and names the project only to its members", async () => {
    const { alice, bob } = await team();
    const { tasks, projects } = alice.client;
    await projects.create("secret");
    await tasks.create({ title: "Other", project: "secret" });
    const [, erased] = [await tasks.create({ title: "Going" }), await tasks.create({ title: "Erased" })];
    await tasks.delete("2");
    await expect(tasks.move("2", { to: "secret" })).rejects.toThrow("TASK-2 is in the trash.");
    await tasks.move("1", { to: "secret" });

    await expect(tasks.show("1")).rejects.toMatchObject({
      message: "TASK-1 was moved to secret, as TASK-2.",
      next: { operation: "tasks.show", input: { id: "TASK-2", project: "secret" } },
    });
    await expect(bob.client.tasks.show("1")).rejects.toThrow("alice moved TASK-1 to a project that you are not in.");

    await tasks.delete("2", { confirm: true });
    const value = { project: (await alice.session.project("secret")).id, task: erased.task_id };
    await force(bob, [{ type: "record", kind: "moved", id: erased.task_id, value }]);
    await expect(tasks.show("2")).rejects.toThrow("TASK-2 was deleted.");
  });
});

describe("the trash is erased", () => {
  async function withTrash(roles) {
    const devices = await team(roles);
    for (const title of ["Doomed", "Kept"]) await devices.alice.client.tasks.create({ title });
    await devices.alice.client.tasks.delete("1");
    return devices;
  }

  test("after 30 days, by a person's computer alone, and that is nobody's last change", async () => {
    const { alice, bot, useOn } = await withTrash({ alice: "owner", bot: "agent" });
    await alice.client.tasks.edit("2", { title: "Renamed" });
    await useOn("bot", ...days(0, 40));
    await useOn("alice", ...days(0, 30));
    expect(await inTrash(alice)).toEqual(["Doomed"]);

    await useOn("alice", 31);
    await expect(bot.client.tasks.show("1")).rejects.toThrow("TASK-1 was deleted.");
    expect((await alice.client.tasks.undo()).tasks).toMatchObject([{ title: "Kept" }]);
  });

  test("no sooner for a trashing that is backdated", async () => {
    const { alice, bob, ahead, useOn } = await team();
    const { task_id } = await alice.client.tasks.create({ title: "Doomed" });
    ahead.bob = -365;
    await force(bob, [{ type: "trash", task: task_id }]);
    await useOn("alice", ...days(0, 30));
    const [{ deleted_at }] = (await alice.client.tasks.list({ deleted: true })).tasks;
    expect(deleted_at * 1000).toBeLessThan(Date.now() - 364 * DAY);
  });

  test.each([365, -365])("no sooner and no later for a clock that was %i days off", async (error) => {
    const { alice, useOn } = await withTrash({ alice: "owner" });
    // Also on the last day, and for many commands in a row.
    await useOn("alice", 0, error, error, 0, ...days(1, 29), 29 + error, 29 + error, 29, 30);
    expect(await inTrash(alice)).toEqual(["Doomed"]);
    await useOn("alice", 31);
    expect(await inTrash(alice)).toEqual([]);
  });

  test("not by a clock that stays a year ahead for weeks", async () => {
    const { alice, useOn } = await withTrash({ alice: "owner" });
    await useOn("alice", 0, ...days(365, 385));
    expect(await inTrash(alice)).toEqual(["Doomed"]);
  });

  test.each([false, true])("not if a restore gets in first (deleted again: %s)", async (again) => {
    const { relay, alice, bob, useOn } = await withTrash();
    await useOn("alice", ...days(0, 30));
    let raced = 0;
    async function push(...call) {
      if (raced++ === 0) {
        await bob.client.tasks.undelete("1");
        if (again) await bob.client.tasks.delete("1");
      }
      return relay.push(...call);
    }
    alice.network.relay = new Proxy(relay, { get: (_, name) => (name === "push" ? push : relay[name].bind(relay)) });

    await useOn("alice", 31, 32, 33);
    expect(raced).toBe(1);
    expect(await titles(bob, { deleted: again })).toContain("Doomed");
  });
});
